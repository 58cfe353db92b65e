//! Mutations that keep a log's lines well formed, and so get past the parser.

use libfuzzer_sys::fuzzer_mutate;

const NUMBERS: [&str; 9] = [
    "0",
    "1",
    "-1",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "ffffffffffffffff",
    "18000000000",
    "1e308",
];

/// Half of the time libFuzzer's own mutation, and otherwise several on whole lines and numbers.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size == 0 || random.bool() {
        return fuzzer_mutate(data, size, max_size);
    }
    let mut lines: Vec<Vec<u8>> =
        data[..size].split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect();
    for _ in 0..random.usize(1..10) {
        let [to, from] = [(); 2].map(|()| random.usize(..lines.len()));
        match random.u8(..8) {
            0 => lines.swap(to, from),
            1 => lines[to].clear(),
            2 => lines.insert(to, lines[from].clone()),
            3 => {
                let copied: Vec<_> =
                    lines[from..].iter().take(random.usize(..40)).cloned().collect();
                lines.splice(to..to, copied);
            }
            kind => {
                let new = match number_in(&lines[from], &mut random).filter(|_| kind == 4) {
                    Some(other) => lines[from][other].to_vec(),
                    None => NUMBERS[random.usize(..NUMBERS.len())].into(),
                };
                if let Some(old) = number_in(&lines[to], &mut random) {
                    lines[to].splice(old, new);
                }
            }
        }
    }
    let log = lines.concat();
    let size = log.len().min(max_size);
    data[..size].copy_from_slice(&log[..size]);
    size
}

/// Where one of the line's decimal or hex numbers is.
fn number_in(line: &[u8], random: &mut fastrand::Rng) -> Option<std::ops::Range<usize>> {
    let digits: Vec<usize> = (0..line.len()).filter(|&at| line[at].is_ascii_digit()).collect();
    let at = random.choice(digits)?;
    let is_digit = |byte: &&u8| byte.is_ascii_hexdigit();
    let before = line[..at].iter().rev().take_while(is_digit).count();
    Some(at - before..at + line[at..].iter().take_while(is_digit).count())
}
