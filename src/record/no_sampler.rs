//! Systems without `perf_event_open` record logs alone.

use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use crate::model::recording::Manifest;

pub(super) const PERIOD: u64 = 0;

pub(super) enum Sampler {}

impl Sampler {
    pub(super) fn open(_samples: &Path) -> Result<Self, String> {
        Err("sampling needs Linux; record there, or in a Linux virtual machine".to_owned())
    }

    pub(super) fn drain(&mut self, _manifest: &mut Manifest) -> io::Result<()> {
        match *self {}
    }
}

pub(super) fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}
