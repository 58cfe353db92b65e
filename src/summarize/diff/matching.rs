//! Says which places of two runs are the same, though the checkout moved and lines were added.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::model::{FastMap, FileId, FrameId, Profile, Table};

/// A number for each function and line, shared by both runs where they are the same place.
pub(in crate::summarize) struct Matching {
    functions: [Table<FrameId, usize>; 2],
    lines: [Table<FrameId, usize>; 2],
    /// For looking up a place that a row names.
    by_text: [FastMap<Box<str>, usize>; 2],
}

type FileAndName = (Option<usize>, String);

/// The lines of one function, each with the bytecodes that the log shows on it.
type Lines<'a> = std::collections::BTreeMap<Option<u32>, (FrameId, Vec<(Option<u32>, &'a str)>)>;

impl Matching {
    pub(in crate::summarize) fn new(profiles: [&Profile; 2]) -> Self {
        let files = match_files(profiles);
        let mut namesakes: FastMap<FileAndName, [FastMap<FrameId, Lines>; 2]> = FastMap::default();
        for (side, profile) in profiles.into_iter().enumerate() {
            for (id, frame) in profile.frames.entries() {
                let key = (
                    frame.file.map(|file| files[side][file]),
                    without_addresses(profile.text(frame.name())),
                );
                let lines = namesakes.entry(key).or_default()[side]
                    .entry(profile.groups[id].function)
                    .or_default();
                let opcode = frame.opcode.map_or("", |opcode| profile.text(opcode));
                lines
                    .entry(frame.line)
                    .or_insert((profile.groups[id].line, Vec::new()))
                    .1
                    .push((frame.offset, opcode));
            }
        }
        let blank = || profiles.map(|profile| profile.frames.map(|_| 0));
        let (mut functions, mut lines, mut next) = (blank(), blank(), 0..);
        for sides in namesakes.values_mut() {
            for (side, functions) in sides.iter_mut().enumerate() {
                functions
                    .sort_by_cached_key(|&function, _| profiles[side].frames[function].first_line);
                functions
                    .values_mut()
                    .flat_map(Lines::values_mut)
                    .for_each(|(_, bytecodes)| bytecodes.sort_unstable());
            }
            for pair in align(sides.each_ref().map(|functions| {
                functions
                    .values()
                    .map(|lines| lines.values().map(opcodes).collect::<Vec<_>>())
                    .collect()
            })) {
                let found = [0, 1].map(|side| sides[side].get_index(pair[side]?));
                let number = next.next().unwrap_or(0);
                let own = found
                    .map(|found| found.map_or(Vec::new(), |(_, lines)| lines.values().collect()));
                (0..2).for_each(|side| {
                    _ = found[side].map(|(&function, _)| functions[side][function] = number)
                });
                for pair in align(
                    own.each_ref().map(|lines| lines.iter().map(|line| opcodes(line)).collect()),
                ) {
                    let number = next.next().unwrap_or(0);
                    (0..2).for_each(|side| {
                        _ = pair[side].map(|index| lines[side][own[side][index].0] = number)
                    });
                }
            }
        }
        let spread = |numbers: &[Table<FrameId, usize>; 2],
                      group: fn(&Profile, FrameId) -> FrameId| {
            [0, 1].map(|side| {
                profiles[side]
                    .frames
                    .entries()
                    .map(|(id, _)| numbers[side][group(profiles[side], id)])
                    .collect::<Table<_, _>>()
            })
        };
        let line = |profile: &Profile, id: FrameId| {
            if profile.frames[id].line.is_some() {
                profile.groups[id].line
            } else {
                profile.groups[id].function
            }
        };
        let by_function = spread(&functions, |profile, id| profile.groups[id].function);
        let mut by_line = spread(&lines, line);
        for side in 0..2 {
            let without_line =
                profiles[side].frames.entries().filter(|(_, frame)| frame.line.is_none());
            without_line.for_each(|(id, _)| by_line[side][id] = by_function[side][id]);
        }
        let by_text = [0, 1].map(|side| {
            profiles[side]
                .frames
                .entries()
                .map(|(id, frame)| (profiles[side].text(frame.text).into(), by_function[side][id]))
                .collect()
        });
        Self { functions: by_function, lines: by_line, by_text }
    }

    pub(in crate::summarize) fn function(&self, side: usize, frame: FrameId) -> usize {
        self.functions[side][frame]
    }

    pub(super) fn line(&self, side: usize, frame: FrameId) -> usize {
        self.lines[side][frame]
    }

    pub(super) fn function_at(&self, side: usize, text: &str) -> Option<usize> {
        self.by_text[side].get(text).copied()
    }
}

fn opcodes<'a>((_, bytecodes): &(FrameId, Vec<(Option<u32>, &'a str)>)) -> Vec<&'a str> {
    bytecodes.iter().map(|&(_, opcode)| opcode).collect()
}

/// Addresses differ from run to run.
fn without_addresses(name: &str) -> String {
    let mut parts = name.split("0x");
    let first = parts.next().into_iter();
    first
        .chain(parts.map(|part| part.trim_start_matches(|digit: char| digit.is_ascii_hexdigit())))
        .collect()
}

/// Pairs up the indexes of two sequences: equal items first, and then those edited in place.
fn align<T: std::hash::Hash + Ord>([before, after]: [Vec<T>; 2]) -> Vec<[Option<usize>; 2]> {
    let pairs = capture_diff_slices(Algorithm::Myers, &before, &after).into_iter().flat_map(
        |step: DiffOp| {
            let (old, new) = (step.old_range(), step.new_range());
            (0..old.len().max(new.len()))
                .map(move |index| [old.clone().nth(index), new.clone().nth(index)])
        },
    );
    pairs.collect()
}

/// Numbers files so that those with the longest common tail of path share one.
fn match_files(profiles: [&Profile; 2]) -> [Table<FileId, usize>; 2] {
    let names = |side: usize, file: FileId| {
        profiles[side].text(profiles[side].files[file].path).rsplit(['/', '\\'])
    };
    let mut by_name: FastMap<Option<&str>, Vec<FileId>> = FastMap::default();
    profiles[0]
        .files
        .ids()
        .for_each(|file| by_name.entry(names(0, file).next()).or_default().push(file));
    let mut pairs = Vec::new();
    for after in profiles[1].files.ids() {
        let namesakes = by_name.get(&names(1, after).next()).into_iter().flatten().copied();
        let alike = namesakes.filter(|&before| {
            profiles[0].files[before].is_library == profiles[1].files[after].is_library
        });
        pairs.extend(alike.map(|before| {
            (
                names(0, before).zip(names(1, after)).take_while(|(a, b)| a == b).count(),
                before,
                after,
            )
        }));
    }
    pairs.sort_by_key(|&(tail, ..)| std::cmp::Reverse(tail));
    let (mut partners, mut taken) =
        (profiles[1].files.parallel(None), profiles[0].files.parallel(false));
    for (_, before, after) in pairs {
        if partners[after].is_none() && !std::mem::replace(&mut taken[before], true) {
            partners[after] = Some(before);
        }
    }
    // One file of the user's that went and one that came are the same, renamed.
    let is_users = |side: usize, file: &FileId| !profiles[side].files[*file].is_library;
    let went: Vec<FileId> =
        profiles[0].files.ids().filter(|file| !taken[*file] && is_users(0, file)).collect();
    let came: Vec<FileId> = profiles[1]
        .files
        .ids()
        .filter(|file| partners[*file].is_none() && is_users(1, file))
        .collect();
    if let ([before], [after]) = (&went[..], &came[..]) {
        partners[*after] = Some(*before);
    }
    let before: Table<FileId, usize> = (0..profiles[0].files.len()).collect();
    let after = partners
        .iter()
        .zip(before.len()..)
        .map(|(partner, own)| partner.map_or(own, |partner| before[partner]))
        .collect();
    [before, after]
}
