//! The native `helm template`. It knows nothing of Git or controllers.

pub mod version;
