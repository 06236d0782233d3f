use std::process::ExitCode;

/// Rendering is mostly small allocations from several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    prunelint::cli::run()
}
