pub fn write(digest: &super::Digest) -> String {
    super::json::write(digest)
}
