//! Small logs written by the test, whose counts and times are chosen rather than measured.

use std::fmt::Write;

/// A PYPYLOG in the making. Each marker comes one tick after the last.
#[derive(Default)]
pub(crate) struct Log {
    text: String,
    ticks: u64,
}

impl Log {
    pub(crate) fn open(self, name: &str) -> Self {
        self.marker(&format!("{{{name}"))
    }

    pub(crate) fn close(self, name: &str) -> Self {
        self.marker(&format!("{name}}}"))
    }

    /// Sets the time of the next marker.
    pub(crate) fn at(self, ticks: u64) -> Self {
        Self { ticks, ..self }
    }

    /// Adds lines, without their indentation.
    pub(crate) fn lines(mut self, lines: &str) -> Self {
        lines.trim().lines().for_each(|line| writeln!(self.text, "{}", line.trim()).unwrap());
        self
    }

    pub(crate) fn section(self, name: &str, body: &str) -> Self {
        self.open(name).lines(body).close(name)
    }

    /// A listing with a true header. `kind` is `loop` or `entry bridge`.
    pub(crate) fn trace(self, number: u32, kind: &str, place: &str, ops: &str) -> Self {
        let count = ops.trim().lines().count();
        let body = format!(
            "# Loop {number} ({place}) : {kind} with {count} ops\n[p0, i1]\n{}",
            ops.trim()
        );
        self.section("jit-log-opt-loop", &body)
    }

    pub(crate) fn counts(self, counters: &str) -> Self {
        self.section("jit-backend-counts", counters)
    }

    pub(crate) fn text(self) -> String {
        self.text
    }

    fn marker(mut self, marker: &str) -> Self {
        writeln!(self.text, "[{:x}] {marker}", 0x1000_0000 + self.ticks).unwrap();
        self.ticks += 1;
        self
    }
}

/// One loop at `place`, which runs 500 times.
pub(crate) fn loop_at(place: &str) -> String {
    let ops = format!(
        "label(p0, i1, descr=TargetToken(77))
         debug_merge_point(0, 0, '{place}')
         i2 = int_add(i1, 1)
         debug_merge_point(0, 0, '{place}')
         jump(p0, i2, descr=TargetToken(77))"
    );
    Log::default().trace(1, "loop", place, &ops).counts("entry 1:1\nTargetToken(77):500").text()
}
