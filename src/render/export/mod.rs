//! Files for other viewers.

mod chrome;
mod firefox;
mod folded;

pub use chrome::chrome;
pub use firefox::firefox;
pub use folded::folded;

use crate::Stacks;
use crate::model::preorder;
use crate::summarize::Piece;

/// The pieces in order, each with its start. With no clock, or where sampled time overlaps, a piece
/// starts when the one before it ends.
fn laid_out(stacks: &Stacks) -> Vec<(f64, Piece)> {
    let mut ranks = vec![0; stacks.nodes.len()];
    let order = preorder(
        stacks.nodes.len(),
        |node| stacks.nodes[node].parent,
        |node| stacks.nodes[node].function,
    );
    order.into_iter().enumerate().for_each(|(rank, node)| ranks[node as usize] = rank);
    let mut pieces = stacks.pieces.clone();
    pieces.sort_by_key(|piece| (piece.at.map(f64::to_bits), ranks[piece.node as usize]));
    let laid = pieces.into_iter().scan(0.0f64, |end, piece| {
        let start = end.max(piece.at.unwrap_or(0.0));
        *end = start + piece.weight;
        Some((start, piece))
    });
    laid.collect()
}
