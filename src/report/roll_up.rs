//! Counts summed up the hierarchy, as a tree that the page can unfold.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;

use crate::dictionary::{Graph, Node};
use crate::tally::TypeTally;

/// How many concepts each level of the tree shows under one parent.
const SHOWN: [usize; 4] = [25, 12, 8, 5];

#[derive(Serialize)]
pub(super) struct Branch<'a> {
    id: &'a str,
    name: &'a str,
    mentions: u64,
    affirmed: u64,
    children: Level<'a>,
}

#[derive(Default, Serialize)]
pub(super) struct Level<'a> {
    shown: Vec<Branch<'a>>,
    /// How many more have mentions.
    hidden: usize,
}

pub(super) struct RollUp<'a> {
    graph: &'a Graph,
    /// The mentions of each concept and of all below it, and how many of them are affirmed.
    sums: HashMap<Node, [u64; 2]>,
    name_of: &'a dyn Fn(&str) -> Option<&'a str>,
}

impl<'a> RollUp<'a> {
    /// A mention counts once for each concept above it, however many ways lead there.
    pub fn new(graph: &'a Graph, tally: &TypeTally, name_of: &'a dyn Fn(&str) -> Option<&'a str>) -> Self {
        let mut sums = HashMap::<_, [u64; 2]>::default();
        for row in tally.concepts.rows() {
            for node in graph.ancestors(row.label.concept_id.as_deref().and_then(|id| graph.find(id))) {
                let [all, affirmed] = sums.entry(node).or_default();
                (*all, *affirmed) = (*all + row.count, *affirmed + row.weight as u64);
            }
        }
        Self { graph, sums, name_of }
    }

    /// The tree from the given ids down. Without any, it starts at the dictionary's topmost concepts.
    pub fn tree(&self, ids: &[String]) -> Level<'a> {
        if !ids.is_empty() {
            let shown = ids.iter().filter_map(|id| self.graph.find(id)).map(|node| self.branch(node, &mut Vec::new()));
            return Level { shown: shown.collect(), hidden: 0 };
        }
        let is_known = |node: Node| (self.name_of)(self.graph.id(node)).is_some();
        // A parent that the dictionary lacks is shown only if it is a label of the user's, and not a bare id.
        let is_shown = |node: Node| {
            is_known(node) || !self.graph.id(node).ends_with(|c: char| c.is_ascii_digit() || c.is_uppercase())
        };
        let is_top = |&node: &Node| is_shown(node) && !self.graph.parents(node).any(is_shown);
        self.level(self.sums.keys().copied().filter(is_top), &mut Vec::new())
    }

    /// `path` has the concepts above. One that is there already is in a cycle, and is left out.
    fn level(&self, nodes: impl Iterator<Item = Node>, path: &mut Vec<Node>) -> Level<'a> {
        let mut nodes: Vec<_> = nodes.filter(|node| self.sums.contains_key(node) && !path.contains(node)).collect();
        nodes.sort_unstable_by_key(|node| (Reverse(self.sums[node]), *node));
        let hidden = nodes.split_off(nodes.len().min(SHOWN.get(path.len()).copied().unwrap_or(0))).len();
        Level { shown: nodes.into_iter().map(|node| self.branch(node, path)).collect(), hidden }
    }

    fn branch(&self, node: Node, path: &mut Vec<Node>) -> Branch<'a> {
        let (id, [mentions, affirmed]) = (self.graph.id(node), self.sums.get(&node).copied().unwrap_or_default());
        path.push(node);
        let children = self.level(self.graph.children(node), path);
        path.pop();
        Branch { id, name: (self.name_of)(id).unwrap_or_default(), mentions, affirmed, children }
    }
}
