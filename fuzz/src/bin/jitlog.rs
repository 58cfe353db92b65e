#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus { jitlens_fuzz::log(&["\x1e\x04\0"], data) });
