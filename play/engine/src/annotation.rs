//! A review as the comments of a record.

use hexzero_records::{Coordinates, Record};

use crate::review::percent;
use crate::{Review, Reviewed};

const VERDICTS: [&str; 2] = [" A deciding mistake.", " A mistake."];

impl Review {
    /// The record, with a line of the review in each move's comment. It replaces the line of an
    /// earlier review.
    pub fn annotate(&self, record: &Record) -> Record {
        // A review speaks of every move, which tells its lines from a person's that look the same.
        let steps = (0..self.moves.len()).filter(|&step| record.takes_comment(step));
        let has_line = |step: usize| record.steps()[step].comment.lines().any(is_review_line);
        let was_reviewed = steps.clone().take(2).all(has_line);
        let mut annotated = record.clone();
        for step in steps {
            let said = self.line(&self.moves[step], record);
            annotated.edit_comment(step, |comment| {
                let mut lines: Vec<&str> = comment.lines().collect();
                match lines.iter().rposition(|line| was_reviewed && is_review_line(line)) {
                    Some(earlier) => lines[earlier] = &said,
                    None => lines.push(&said),
                }
                lines.join("\n")
            });
        }
        annotated
    }

    fn line(&self, reviewed: &Reviewed, record: &Record) -> String {
        let mut said = format!("Black wins {}.", percent(reviewed.black_win_rate));
        if reviewed.mistake {
            said += VERDICTS[usize::from(!self.deciding.contains(&reviewed.number))];
        }
        if let Some(advice) = reviewed.advice.as_ref().filter(|_| reviewed.loss > 0.0) {
            let line = Coordinates::HexGui.names(record.board(), &advice.cells);
            let rate = percent(advice.best_win_rate);
            said += &format!(" Better: {line} ({rate} for {}).", reviewed.colour);
        }
        said
    }
}

/// Whether a line is one that [`Review::line`] gives, with nothing added.
fn is_review_line(line: &str) -> bool {
    let rate = line.trim_end().strip_prefix("Black wins ").and_then(|rest| rest.split_once("%."));
    let Some((_, rest)) = rate.filter(|(rate, _)| rate.parse::<u8>().is_ok()) else { return false };
    let rest = VERDICTS.iter().find_map(|verdict| rest.strip_prefix(verdict)).unwrap_or(rest);
    let advice = ["% for black).", "% for white)."].iter().find_map(|end| rest.strip_suffix(end));
    let advice = advice.and_then(|advice| advice.strip_prefix(" Better: "));
    rest.is_empty() || advice.is_some_and(|advice| !advice.contains('.'))
}
