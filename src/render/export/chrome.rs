//! Chrome's trace events, for Perfetto and speedscope.

use std::io::{self, Write};

use serde::Serialize;

use super::laid_out;
use crate::{Category, Stacks, Unit};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<'a> {
    trace_events: Vec<Complete<'a>>,
    display_time_unit: &'static str,
    other_data: OtherData,
}

#[derive(Serialize)]
struct OtherData {
    unit: Unit,
}

#[derive(Serialize)]
struct Complete<'a> {
    name: &'a str,
    cat: Category,
    ph: &'static str,
    ts: f64,
    dur: f64,
    pid: u32,
    tid: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Place<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: Option<u32>,
}

/// Writes nested complete events. A weight that is not seconds is written as that many microseconds.
pub fn chrome(out: impl Write, stacks: &Stacks) -> io::Result<()> {
    let scale = if stacks.unit == Unit::Seconds { 1e3 } else { 1.0 };
    let mut events: Vec<Complete> = Vec::new();
    // The function and the event of each open frame, outermost first.
    let (mut open, mut path, mut end): (Vec<(u32, usize)>, Vec<u32>, f64) =
        (Vec::new(), Vec::new(), 0.0);
    let close =
        |events: &mut Vec<Complete>, open: &mut Vec<(u32, usize)>, keep: usize, end: f64| {
            open.drain(keep..)
                .for_each(|(_, event)| events[event].dur = end / scale - events[event].ts);
        };
    for (start, piece) in laid_out(stacks) {
        path.clear();
        let outwards =
            std::iter::successors(Some(piece.node), |&node| stacks.nodes[node as usize].parent);
        path.extend(outwards.map(|node| stacks.nodes[node as usize].function));
        path.reverse();
        // Time that was filtered out leaves a gap, and no frame stays open across it.
        let kept = open
            .iter()
            .zip(&path)
            .take_while(|((function, _), next)| function == *next && start <= end)
            .count();
        close(&mut events, &mut open, kept, end);
        for &number in &path[kept..] {
            let function = &stacks.functions[number as usize];
            let args = function
                .location
                .and_then(|place| Some(Place { file: place.file?, line: place.line }));
            open.push((number, events.len()));
            events.push(Complete {
                name: &function.name,
                cat: function.category,
                ph: "X",
                ts: start / scale,
                dur: 0.0,
                pid: 1,
                tid: 1,
                args,
            });
        }
        end = start + piece.weight;
    }
    close(&mut events, &mut open, 0, end);
    Ok(serde_json::to_writer(
        out,
        &Trace {
            trace_events: events,
            display_time_unit: "ms",
            other_data: OtherData { unit: stacks.unit },
        },
    )?)
}
