//! Where a root trace starts. The log has no header, and no merge points for the loops inside the
//! VM, such as that of `max()`. Those that such a trace does list are of the calls that it inlined.

use crate::parse::pypy::{AnchorKind, Listing, MERGE_POINT, Op, ShapeRef, Shapes, Variable};

/// The location of a loop inside the VM, unless the log names its driver.
const BUILT_IN: &str = "builtin";

#[derive(Default)]
pub(super) struct Heading {
    has_inlined: bool,
    /// The first merge point, if it precedes every inlined call.
    first: Option<u32>,
    /// The last merge point, unless it is in a call that has returned. A loop closes at its header.
    last: Option<u32>,
}

impl Heading {
    pub(super) fn merge_point(&mut self, shape: u32) {
        self.first = self.first.or((!self.has_inlined).then_some(shape));
        self.last = Some(shape);
    }

    pub(super) fn op(&mut self, name: &[u8], is_loop: bool) {
        match name {
            b"enter_portal_frame" => self.has_inlined = true,
            b"leave_portal_frame" => self.last = None,
            b"jump" if is_loop => self.first = self.last.or(self.first),
            _ => {}
        }
    }

    /// The header's shape. A loop inside the VM gets the merge points that the log left out.
    pub(super) fn settle(
        self,
        listing: &mut Listing,
        driver: Option<&str>,
        shapes: &mut Shapes,
    ) -> u32 {
        self.first.unwrap_or_else(|| {
            let (name, subject) = (MERGE_POINT.as_bytes(), driver.unwrap_or(BUILT_IN).as_bytes());
            let shape = shapes.intern(ShapeRef { name, subject, detail: b"" });
            add_after_labels(listing, shape);
            shape
        })
    }
}

/// Without a merge point after each label, a loop's ops would go to the last line that it inlined.
fn add_after_labels(listing: &mut Listing, shape: u32) {
    let ops = std::mem::take(&mut listing.ops);
    let mut anchors = listing.anchors.iter_mut().peekable();
    for (op, index) in ops.into_iter().zip(0..) {
        listing.ops.push(op);
        let Some(anchor) = anchors.next_if(|anchor| anchor.op == index) else { continue };
        anchor.op = listing.ops.len() as u32 - 1;
        if anchor.kind == AnchorKind::Label {
            listing.ops.push(Op { shape, offset: 0, result: Variable::NONE, ..op });
        }
    }
}
