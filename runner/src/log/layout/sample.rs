//! The first lines of a file under one separator, and what they show.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::log::args::Separator;
use crate::log::cells::{Cells, Look, Splitter, comment, is_wrapped, look};
use crate::log::lines::Line;
use crate::log::median;
use crate::log::moment::Moment;
use crate::log::number::Affixes;

/// A line of the sample, split.
pub(super) struct Sampled<'a> {
    pub line: &'a Line,
    pub cells: Cells,
    looks: Vec<Look>,
    pub is_comment: bool,
    /// The characters that lie in values: the more, the better the separator fits.
    pub weight: usize,
}

impl Sampled<'_> {
    pub fn count(&self, look: Look) -> usize {
        self.looks.iter().filter(|&&other| other == look).count()
    }

    pub fn look(&self, column: usize) -> Look {
        self.looks.get(column).copied().unwrap_or(Look::Missing)
    }

    fn weigh(&mut self) {
        let cells = self.cells.iter().zip(&self.looks);
        let values = cells.filter(|&(_, &look)| look == Look::Value && !self.is_comment);
        let characters = values.flat_map(|(cell, _)| cell.chars());
        let weight = characters.filter(|c| c.is_alphanumeric()).count();
        // Spaces win a tie over `12:00:00 3,5`.
        self.weight = weight.saturating_sub(self.cells.is_stamped.into());
    }
}

/// The first lines of a file under one separator.
pub(super) struct Sample<'a> {
    pub separator: Separator,
    pub is_wrapped: bool,
    pub lines: Vec<Sampled<'a>>,
    /// The number of cells in the rows that hold the most values, and their weight.
    pub usual: usize,
    weight: usize,
    /// The columns up to the last that most rows have a value in.
    pub least: usize,
    /// Whether each column holds more values than texts.
    pub valued: Vec<bool>,
    /// What most cells of each column have around their number.
    pub affixes: Vec<Option<Affixes>>,
}

impl<'a> Sample<'a> {
    pub fn new(lines: &[&'a Line], separator: Separator) -> Self {
        let is_wrapped = is_wrapped(lines.iter().map(|line| &*line.text), separator);
        let mut splitter = Splitter::new(separator, is_wrapped);
        let split = |&line: &&'a Line| {
            let (mut cells, comment) = (Cells::default(), comment(&line.text));
            splitter.split(comment.unwrap_or(&line.text), &mut cells);
            let mut sampled = Sampled {
                line,
                looks: cells.iter().map(look).collect(),
                cells,
                is_comment: comment.is_some(),
                weight: 0,
            };
            sampled.weigh();
            sampled
        };
        let lines = lines.iter().map(split);
        let lines = lines.filter(|line| line.cells.filled() > 0).collect_vec();
        let mut weights = BTreeMap::<usize, (usize, usize)>::new();
        for line in lines.iter().filter(|line| !line.is_comment) {
            let (weight, count) = weights.entry(line.cells.len()).or_default();
            *weight += line.weight;
            *count += 1;
        }
        let heaviest = weights.into_iter().max_by_key(|&(_, weight)| weight);
        let (usual, (weight, _)) = heaviest.unwrap_or((1, (0, 0)));
        let mut sample = Self {
            separator,
            is_wrapped,
            lines,
            usual,
            weight,
            least: 0,
            valued: Vec::new(),
            affixes: Vec::new(),
        };
        sample.settle_affixes();
        (sample.least, sample.valued) = (sample.count_least(), sample.find_valued());
        sample
    }

    /// The sample under the separator that leaves the most of it readable.
    pub fn best(lines: &[&'a Line]) -> Self {
        let mut best = Self::new(lines, Separator::Comma);
        let occurs = |it: Separator| {
            lines
                .iter()
                .any(|line| line.text.contains(it.byte() as char))
        };
        // These seldom stand inside a cell, so they win a tie with the comma.
        for separator in [Separator::Bar, Separator::Semicolon, Separator::Tab] {
            if let Some(other) = occurs(separator).then(|| Self::new(lines, separator))
                && other.usual > 1
                && other.weight >= best.weight
            {
                best = other;
            }
        }
        if occurs(Separator::Space) || occurs(Separator::Tab) {
            let spaced = Self::new(lines, Separator::Space);
            if spaced.usual > 1 && spaced.outweighs(&best) {
                return spaced;
            }
        }
        best
    }

    /// Whether this sample, split at spaces, is better than `other`. The numbers that spaces cut
    /// out of a note such as `run 12` must not count.
    fn outweighs(&self, other: &Self) -> bool {
        if other.separator == Separator::Tab {
            let at_any_width = other.lines.iter().map(|line| line.weight).sum();
            return 9 * self.weight.min(at_any_width) > 10 * other.weight;
        }
        let symbol = char::from(other.separator.byte());
        let is_split = |row: &&Sampled| {
            let mut cells = row.cells.iter().zip(&row.looks);
            cells.all(|(cell, &look)| look == Look::Value || !cell.contains(symbol))
        };
        let weights = self.rows().filter(is_split).map(|line| line.weight);
        weights.sum::<usize>() > other.weight
    }

    /// The lines of the usual width that hold a value.
    pub fn rows(&self) -> impl Iterator<Item = &Sampled<'a>> + Clone {
        let is_row = |line: &&Sampled| line.cells.len() == self.usual && line.weight > 0;
        self.lines.iter().filter(is_row)
    }

    /// Whether any of those rows has something in `column`.
    pub fn is_used(&self, column: usize) -> bool {
        self.rows().any(|row| !row.cells.get(column).is_empty())
    }

    fn count(&self, column: usize, look: Look) -> usize {
        self.rows().filter(|row| row.look(column) == look).count()
    }

    /// The first columns, where they are empty in most rows.
    pub fn indent(&self) -> usize {
        let is_empty = |&at: &usize| 2 * self.count(at, Look::Missing) > self.rows().count();
        (0..self.usual).take_while(is_empty).count()
    }

    fn find_valued(&self) -> Vec<bool> {
        let is_valued = |at| self.count(at, Look::Value) > self.count(at, Look::Text);
        (0..self.usual).map(is_valued).collect()
    }

    fn count_least(&self) -> usize {
        let rows = self.rows().count();
        let last = (0..self.usual).rfind(|&column| 2 * self.count(column, Look::Value) > rows);
        last.map_or(1, |last| last + 1)
    }

    /// The cells that the median row fills.
    pub fn most(&self) -> usize {
        median(self.rows().map(|row| row.cells.filled())).unwrap_or(0)
    }

    /// The place in `lines` of the first that is plainly data.
    pub fn first_row(&self) -> Option<usize> {
        let (valued, least) = (&self.valued, self.least);
        let median = median(self.rows().map(|row| row.count(Look::Value)))?;
        self.lines.iter().position(|line| {
            !line.is_comment
                && line.cells.len() >= least
                && 2 * line.count(Look::Value) > median
                && (0..valued.len())
                    .all(|column| !valued[column] || line.look(column) != Look::Text)
        })
    }

    /// Finds each column's label and unit. A cell with others, such as the name `5V` or a boot
    /// message's `len:4`, is text after all.
    fn settle_affixes(&mut self) {
        self.affixes = (0..self.usual).map(|at| self.usual_affixes(at)).collect();
        for line in &mut self.lines {
            for ((cell, look), usual) in line.cells.iter().zip(&mut line.looks).zip(&self.affixes) {
                let is_odd = |own: Affixes| usual.as_ref().and_then(|it| own.scale(it)).is_none();
                if *look == Look::Value
                    && Affixes::of(cell).is_some_and(is_odd)
                    && Moment::parse(cell).is_none()
                {
                    *look = Look::Text;
                }
            }
            line.weigh();
        }
    }

    fn usual_affixes(&self, column: usize) -> Option<Affixes> {
        let values = self.rows().filter(|row| row.look(column) == Look::Value);
        let counts = values.counts_by(|row| Affixes::of(row.cells.get(column)));
        counts.into_iter().map(|(it, count)| (count, it)).max()?.1
    }
}
