//! Walks a forest that is stored as parent indexes, with no recursion.

/// The nodes `0..count` with each subtree in one piece, and siblings by `key` and then by index.
pub(crate) fn preorder<K: Ord>(
    count: usize,
    parent: impl Fn(usize) -> Option<u32>,
    key: impl Fn(usize) -> K,
) -> Vec<u32> {
    // The children of node n are at starts[n + 1]..starts[n + 2], and the roots come first.
    let slot = |node: usize| parent(node).map_or(0, |parent| parent as usize + 1);
    let mut starts = vec![0u32; count + 2];
    (0..count).for_each(|node| starts[slot(node)] += 1);
    (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
    let mut children = vec![0u32; count];
    for node in (0..count).rev() {
        starts[slot(node)] -= 1;
        children[starts[slot(node)] as usize] = node as u32;
    }
    let mut queue_children = |waiting: &mut Vec<u32>, slot: usize| {
        let own = &mut children[starts[slot] as usize..starts[slot + 1] as usize];
        own.sort_by_key(|&node| key(node as usize));
        waiting.extend(own.iter().rev());
    };
    let (mut order, mut waiting) = (Vec::with_capacity(count), Vec::new());
    queue_children(&mut waiting, 0);
    while let Some(node) = waiting.pop() {
        order.push(node);
        queue_children(&mut waiting, node as usize + 1);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::preorder;

    #[test]
    fn subtrees_stay_whole_and_siblings_are_sorted() {
        let parents = [None, None, Some(0), Some(1), Some(0), Some(2)];
        assert_eq!(preorder(6, |node| parents[node], |_| ()), [0, 2, 5, 4, 1, 3]);
        assert_eq!(preorder(6, |node| parents[node], std::cmp::Reverse), [1, 3, 0, 4, 2, 5]);
    }
}
