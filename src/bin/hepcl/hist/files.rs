//! The files of one histogram.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hepcl::team::{Team, agree, check_same_file};

use crate::output::remark;
use crate::ranks;
use crate::table::{self, Columns, Input, Sink, Summary};

pub struct Files<'a> {
    pub team: &'a dyn Team,
    /// A pipe stays open. A file is opened for each reading, as there may be thousands.
    inputs: Vec<(&'a Path, Option<Input>)>,
    pub bytes: u64,
    /// From the last reading.
    notes: Vec<String>,
}

impl<'a> Files<'a> {
    pub fn open(team: &'a dyn Team, paths: &'a [PathBuf]) -> Result<Self> {
        let pipes = paths.iter().filter(|path| *path == Path::new("-")).count();
        ensure!(pipes <= 1, "standard input can be read only once");
        let mut files = Self { team, inputs: vec![], bytes: 0, notes: vec![] };
        for path in paths {
            let name = || path.display().to_string();
            let input = agree(team, Input::open(path).with_context(name).map_err(ranks::shared))?;
            if let Input::File(file) = &input {
                check_same_file(team, file).with_context(name)?;
                files.bytes += file.metadata()?.len();
                files.inputs.push((path, None));
            } else {
                ensure!(team.ranks() == 1, "{} is not a file that every rank can read", name());
                files.inputs.push((path, Some(input)));
            }
        }
        Ok(files)
    }

    /// Lets them be read twice.
    pub fn spool(&mut self) -> Result<()> {
        let mut pipes = self.inputs.iter_mut().flat_map(|input| &mut input.1);
        pipes
            .try_for_each(Input::spool)
            .context("without --range, a pipe is copied to a temporary file")
    }

    /// Hands this rank's share of every file to `sink`, and returns the names of the samples' columns.
    pub fn stream(&mut self, columns: &Columns, sink: &mut Sink) -> Result<Vec<String>> {
        let mut all_names = vec![String::new(); columns.samples.len().max(1)];
        self.notes.clear();
        for (path, pipe) in &mut self.inputs {
            let summary = match pipe {
                Some(pipe) => table::stream(pipe, columns, self.team, sink),
                None => Input::open(path)
                    .map_err(Into::into)
                    .and_then(|mut file| table::stream(&mut file, columns, self.team, sink)),
            };
            let Summary { names, note } = summary.with_context(|| path.display().to_string())?;
            let mut notes = Vec::from_iter(note);
            for (first, name) in all_names.iter_mut().zip(names) {
                if first.is_empty() {
                    *first = name;
                } else if !name.is_empty() && table::plain(first) != table::plain(&name) {
                    notes
                        .push(format!("its column `{name}` is counted with the earlier `{first}`"));
                }
            }
            self.notes.extend(notes.iter().map(|note| format!("{}: {note}", path.display())));
        }
        Ok(all_names)
    }

    pub fn print_notes(&self) {
        self.notes.iter().for_each(|note| remark!("note: {note}"));
    }
}
