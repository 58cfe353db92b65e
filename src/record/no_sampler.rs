//! Systems without `perf_event_open` record logs alone.

use std::sync::LazyLock;
use std::time::Instant;

use crate::model::recording::Manifest;

pub(super) const PERIOD: u64 = 0;

pub(super) enum Sampler {}

impl Sampler {
    pub(super) fn open() -> Result<Self, String> {
        Err("sampling needs Linux; record there, or in a Linux virtual machine".to_owned())
    }

    pub(super) fn drain(&mut self, _manifest: &mut Manifest) -> Vec<u8> {
        match *self {}
    }
}

pub(super) fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}
