//! The plug-ins that any test may have. Each has a module of the same name in `js/plug-ins`.

pub(crate) mod clock;
pub(crate) mod coverage;
pub(crate) mod http;
pub(crate) mod leaks;
pub(crate) mod unmocked;
