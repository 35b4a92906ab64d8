//! What one thread makes of new positions: the rules' verdict, or else the network's opinion.

use anyhow::Result;
use hexzero_games::{BridgeWalk, Cell, Ending, Position};
use hexzero_model::{Batch, Network, encoding};

use super::graph::Untried;
use super::{Focus, Proof, Style};
use crate::oracle::{check_finite, play_out, symmetry};

/// Positions with more stones than this are too rarely symmetric to be worth a look.
const SYMMETRIC_STONES: usize = 4;

/// A new node's contents.
pub struct Expansion {
    pub value: f32,
    pub proof: Option<Proof>,
    pub moves: Vec<Untried>,
}

/// A value, and a logit for each cell.
pub type Opinion = (f32, Vec<f32>);

/// One thread's means of expanding leaves.
pub struct Expander {
    /// Without one, a random playout gives the value.
    pub network: Option<Box<dyn Network>>,
    pub seed: u64,
    pub walk: BridgeWalk,
}

impl Expander {
    /// The network sees each position under `view`, or else under a symmetry drawn from the seed.
    pub fn opinions(
        &mut self,
        positions: &[&Position],
        view: Option<usize>,
    ) -> Result<Vec<Opinion>> {
        let Some(board) = positions.first().map(|first| first.board()) else {
            return Ok(Vec::new());
        };
        let mut opinions = vec![(0.0, vec![0.0; board.cell_count()]); positions.len()];
        let Some(network) = &mut self.network else {
            for (&position, (value, logits)) in positions.iter().zip(&mut opinions) {
                *value = play_out(&mut position.clone(), &mut Vec::new(), self.seed, logits);
            }
            return Ok(opinions);
        };
        let mut batch = Batch::new(board.grid());
        let view_of = |position| view.unwrap_or_else(|| symmetry(position, self.seed));
        positions.iter().for_each(|position| batch.push(position, view_of(position)));
        network.evaluate(&mut batch)?;
        check_finite(&batch)?;
        for (index, (position, (value, logits))) in positions.iter().zip(&mut opinions).enumerate()
        {
            *value = batch.values[index];
            encoding::decode(position, view_of(position), batch.logits_of(index), logits);
        }
        Ok(opinions)
    }

    /// The move that wins by bridges with the fewest stones, if there is one.
    pub fn bridging_move(&mut self, position: &Position) -> Option<(Proof, Cell)> {
        let mut next = position.clone();
        let wins = position.empty_cells().filter_map(|cell| {
            next.clone_from(position);
            next.play(cell);
            let moves = || 1 + 2 * next.stones_needed(position.to_move());
            next.is_bridged(cell, &mut self.walk)
                .then(|| (Proof { value: 1, moves: moves() }, cell))
        });
        wins.max()
    }

    /// The contents of the node of each position, which comes with the move that led to it. Those
    /// without a proof took an evaluation.
    pub fn expand(
        &mut self,
        leaves: &[(&Position, Option<Cell>)],
        style: &Style,
    ) -> Result<Vec<Expansion>> {
        let positions: Vec<&Position> = leaves.iter().map(|leaf| leaf.0).collect();
        let verdicts: Vec<_> = leaves
            .iter()
            .map(|&(position, last)| {
                verdict(position, last, style.bridges.then_some(&mut self.walk))
            })
            .collect();
        let open = positions.iter().zip(&verdicts).filter(|(_, (proof, _))| proof.is_none());
        let mut opinions =
            self.opinions(&open.map(|(p, _)| *p).collect::<Vec<_>>(), None)?.into_iter();
        let expansion = |(position, (proof, cells)): (&&Position, (Option<Proof>, Vec<Cell>))| {
            if let Some(Proof { value, .. }) = proof {
                let moves = cells.iter().map(|&cell| Untried::new(cell, 1.0)).collect();
                return Expansion { value: value.into(), proof, moves };
            }
            let (value, logits) = opinions.next().expect("each open position has an opinion");
            let cells = without_images(position, cells, &logits);
            Expansion { value, proof, moves: priors(&cells, &logits, style.temperature) }
        };
        Ok(positions.iter().zip(verdicts).map(expansion).collect())
    }

    /// The contents of the node that a search starts from.
    pub fn expand_root(
        &mut self,
        position: &Position,
        focus: &Focus,
        style: &Style,
    ) -> Result<Expansion> {
        let style = Style { temperature: style.temperature * focus.temperature, ..*style };
        let Some(cells) = &focus.cells else {
            return Ok(self.expand(&[(position, None)], &style)?.remove(0));
        };
        let (value, logits) = self.opinions(&[position], None)?.remove(0);
        Ok(Expansion { value, proof: None, moves: priors(cells, &logits, style.temperature) })
    }
}

/// The result if it is at most two moves away, or with `walk` made of bridges, and the moves that are
/// worth a look.
fn verdict(
    position: &Position,
    last: Option<Cell>,
    walk: Option<&mut BridgeWalk>,
) -> (Option<Proof>, Vec<Cell>) {
    let mover = position.to_move();
    if let Some(outcome) = position.outcome() {
        return (Some(Proof { value: outcome.value_for(mover) as i8, moves: 0 }), Vec::new());
    }
    let completing =
        |colour| position.empty_cells().filter(move |&c| position.completes(colour, c));
    if position.board().ending() != Ending::ShapeWins {
        let (fatal, safe): (Vec<Cell>, Vec<Cell>) =
            position.empty_cells().partition(|&cell| position.completes(mover, cell));
        return match safe.is_empty() {
            true => (Some(Proof { value: -1, moves: 1 }), fatal),
            false => (None, safe),
        };
    }
    if let Some(cell) = completing(mover).next() {
        return (Some(Proof { value: 1, moves: 1 }), vec![cell]);
    }
    let mut others =
        position.board().cells().filter(|&cell| position.stone(cell) == Some(mover.opponent()));
    let is_lost = walk.is_some_and(|walk| match last {
        Some(cell) => position.is_bridged(cell, walk),
        None => others.any(|cell| position.is_bridged(cell, walk)),
    });
    if is_lost {
        let moves = 2 * position.stones_needed(mover.opponent());
        return (Some(Proof { value: -1, moves }), position.shortest_routes(mover.opponent()));
    }
    let threats: Vec<Cell> = completing(mover.opponent()).collect();
    match threats.len() {
        0 => (None, position.empty_cells().collect()),
        1 => (None, threats),
        _ => (Some(Proof { value: -1, moves: 2 }), threats),
    }
}

/// Of moves that the position's symmetries make equal, this keeps only the likeliest.
fn without_images(position: &Position, mut cells: Vec<Cell>, logits: &[f32]) -> Vec<Cell> {
    let board = position.board();
    if board.cell_count() - position.empty_count() <= board.fixed_stones().len() + SYMMETRIC_STONES
    {
        let (symmetries, rank) = (position.symmetries(), |cell: Cell| (logits[cell.index()], cell));
        cells.retain(|&kept| symmetries.iter().all(|&k| rank(board.image(k, kept)) <= rank(kept)));
    }
    cells
}

/// The moves with their probabilities, the likeliest last.
fn priors(cells: &[Cell], logits: &[f32], temperature: f32) -> Vec<Untried> {
    let mut moves: Vec<(f32, Cell)> = cells.iter().map(|&c| (logits[c.index()], c)).collect();
    moves.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let top = moves.last().map_or(0.0, |best| best.0);
    moves.iter_mut().for_each(|(logit, _)| *logit = libm::expf((*logit - top) / temperature));
    let total: f32 = moves.iter().map(|(weight, _)| weight).sum();
    moves.iter().map(|&(weight, cell)| Untried::new(cell, weight / total)).collect()
}
