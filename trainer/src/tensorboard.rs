//! A run's curves as a TensorBoard event file.
//!
//! `tensorboard-rs` makes the summaries and frames the records. Its `SummaryWriter` is not used,
//! since that panics when the disk is full.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use hexzero_store::Metrics;
use protobuf::Message;
use tensorboard_proto::event::Event;
use tensorboard_rs::record_writer::RecordWriter;
use tensorboard_rs::summary;

const PREFIX: &str = "events.out.tfevents.";

/// An open event file.
pub struct TensorBoard {
    records: RecordWriter<BufWriter<File>>,
    /// The date at which the run would have begun, had it never stopped. TensorBoard's relative
    /// time is then the training time.
    origin: f64,
}

impl TensorBoard {
    /// Replaces the event files in `folder` by one that holds `history`.
    pub fn rebuild(folder: &Path, history: &[Metrics]) -> Result<TensorBoard> {
        std::fs::create_dir_all(folder)?;
        for entry in folder.read_dir()? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(PREFIX) {
                std::fs::remove_file(entry.path())?;
            }
        }
        let now = SystemTime::UNIX_EPOCH.elapsed()?;
        let file = File::create(folder.join(format!("{PREFIX}{}.hexzero", now.as_secs())))?;
        let origin = now.as_secs_f64() - history.last().map_or(0.0, |point| point.seconds);
        let mut board = TensorBoard { records: RecordWriter::new(BufWriter::new(file)), origin };
        let mut header = Event { wall_time: origin, ..Event::new() };
        header.set_file_version("brain.Event:2".to_owned());
        board.records.write(&header.write_to_bytes()?)?;
        board.add(history)?;
        Ok(board)
    }

    /// Extends the curves.
    pub fn add(&mut self, points: &[Metrics]) -> Result<()> {
        for point in points {
            for (name, &value) in &point.values {
                let wall_time = self.origin + point.seconds;
                let mut event = Event { wall_time, step: point.steps as i64, ..Event::new() };
                event.set_summary(summary::scalar(name, value as f32));
                self.records.write(&event.write_to_bytes()?)?;
            }
        }
        Ok(self.records.flush()?)
    }
}
