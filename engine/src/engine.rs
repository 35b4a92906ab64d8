//! A game in progress, and the choice of moves in it.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use hexzero_games::{Board, Cell, Colour, Game, MoveError, Position};
use hexzero_search::{Effort, Oracle, Search, Settings};

/// Makes what answers the searches on a board.
pub type Oracles = Box<dyn Fn(&Board) -> Result<Oracle>>;

/// The swap rule in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swap {
    /// The engine never swaps.
    Off,
    /// Black's stone becomes White's.
    Pieces,
    /// The players exchange colours.
    Sides,
}

impl FromStr for Swap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Swap, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "off" => Ok(Swap::Off),
            "pieces" => Ok(Swap::Pieces),
            "sides" => Ok(Swap::Sides),
            _ => Err("use off, pieces or sides"),
        }
    }
}

/// What a player can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Place a stone.
    Stone(Cell),
    /// Swap, by changing the stone.
    SwapPieces,
    /// Swap, by changing colours.
    SwapSides,
}

/// A player, and its board.
pub struct Engine {
    oracles: Oracles,
    oracle: Oracle,
    search: Search,
    effort: Effort,
    swap: Swap,
    position: Position,
    /// Each move, and the position before it.
    history: Vec<(Move, Position)>,
}

impl Engine {
    /// An engine on the empty board of a game.
    pub fn new(
        game: Game,
        oracles: Oracles,
        settings: Settings,
        effort: Effort,
        swap: Swap,
    ) -> Result<Engine> {
        let position = starting_position(game, swap)?;
        Ok(Engine {
            oracle: oracles(position.board())?,
            oracles,
            search: Search::new(&position, settings, effort.budget()),
            effort,
            swap,
            position,
            history: Vec::new(),
        })
    }

    /// The position on its board.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The swap rule in force.
    pub fn swap(&self) -> Swap {
        self.swap
    }

    /// Starts a game on a board of another size.
    pub fn resize(&mut self, columns: usize, rows: usize) -> Result<()> {
        let game = Game::new(self.position.board().game().kind(), columns, rows)?;
        let position = starting_position(game, self.swap)?;
        self.oracle = (self.oracles)(position.board())?;
        self.position = position;
        self.history.clear();
        Ok(())
    }

    /// Starts a game on the same board.
    pub fn clear(&mut self) {
        self.position = Position::new(self.position.board());
        self.history.clear();
    }

    /// Makes a move for either colour. An illegal one changes nothing.
    pub fn play(&mut self, colour: Colour, action: Move) -> Result<()> {
        let mut next = self.position.clone();
        if let Move::Stone(cell) = action {
            next.try_play(colour, cell)?;
        } else {
            ensure!(self.may_swap(), "a swap can only answer Black's first move");
            if action == Move::SwapPieces {
                next.swap_pieces()?;
            }
        }
        self.history.push((action, std::mem::replace(&mut self.position, next)));
        Ok(())
    }

    /// Takes the last move back.
    pub fn undo(&mut self) -> Result<()> {
        self.position = self.history.pop().context("there is no move to undo")?.1;
        Ok(())
    }

    /// The engine's move for a colour. It is not played.
    pub fn choose(&mut self, colour: Colour) -> Result<Move> {
        ensure!(self.position.outcome().is_none(), MoveError::GameOver);
        let mut position = self.position.clone();
        position.set_to_move(colour);
        let swap_is_on = self.swap != Swap::Off;
        if swap_is_on
            && colour == Colour::Black
            && self.history.is_empty()
            && let Some(cell) = self.fairest_move(&position)?
        {
            return Ok(Move::Stone(cell));
        }
        self.oracle.think(&mut self.search, &position, self.effort)?;
        if swap_is_on && colour == Colour::White && self.may_swap() && self.search.value() < 0.0 {
            return Ok(if self.swap == Swap::Pieces { Move::SwapPieces } else { Move::SwapSides });
        }
        Ok(Move::Stone(self.search.best_move()))
    }

    fn may_swap(&self) -> bool {
        matches!(self.history[..], [(Move::Stone(cell), _)] if self.position.stone(cell) == Some(Colour::Black))
            && self.position.outcome().is_none()
    }

    /// The first move that leaves the opponent the hardest choice about swapping, if the effort
    /// stretches to a look at each.
    fn fairest_move(&mut self, position: &Position) -> Result<Option<Cell>> {
        let moves = position.empty_count();
        let share = match self.effort {
            Effort::Visits(visits) if visits < moves => return Ok(None),
            Effort::Visits(visits) => Effort::Visits(visits / moves),
            Effort::Time(time) => Effort::Time(time / (moves as u32 + 1)),
        };
        let start = std::time::Instant::now();
        let mut fairest = (f32::INFINITY, None);
        for cell in position.empty_cells() {
            let mut next = position.clone();
            next.play(cell);
            let is_late =
                matches!(self.effort, Effort::Time(time) if start.elapsed() > time.mul_f32(0.9));
            if next.outcome().is_some() || (is_late && fairest.1.is_some()) {
                break;
            }
            self.oracle.think(&mut self.search, &next, share)?;
            if self.search.value().abs() < fairest.0 {
                fairest = (self.search.value().abs(), Some(cell));
            }
        }
        Ok(fairest.1)
    }
}

fn starting_position(game: Game, swap: Swap) -> Result<Position> {
    let board = Board::new(game);
    ensure!(
        swap != Swap::Pieces || board.swapped(Cell(0)).is_some(),
        "{game} differs for the two players, so pieces cannot be swapped: use --swap sides"
    );
    Ok(Position::new(&board))
}
