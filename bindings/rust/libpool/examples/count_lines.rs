//! Counts the lines of every file under a directory: `cargo run --example count_lines -- [DIRECTORY]`

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use libpool::{Pool, Scope, WhenFull};

#[derive(Default)]
struct Totals {
    files: AtomicUsize,
    lines: AtomicUsize,
    has_error: AtomicBool,
}

impl Totals {
    fn report(&self, path: &Path, result: io::Result<()>) {
        if let Err(error) = result {
            eprintln!("{}: {error}", path.display());
            self.has_error.store(true, Relaxed);
        }
    }
}

fn count_file(path: &Path, totals: &Totals) -> io::Result<()> {
    let lines =
        BufReader::new(fs::File::open(path)?).split(b'\n').try_fold(0, |count, line| line.map(|_| count + 1))?;
    totals.files.fetch_add(1, Relaxed);
    totals.lines.fetch_add(lines, Relaxed);
    Ok(())
}

fn walk<'scope>(scope: &'scope Scope<'scope, '_>, directory: &Path, totals: &'scope Totals) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() {
            totals.report(&path, walk(scope, &path, totals));
        } else if kind.is_file() {
            let count = move || totals.report(&path, count_file(&path, totals));
            scope.execute(count).unwrap_or_else(|rejected| rejected.into_task()());
        }
    }
    Ok(())
}

fn main() -> Result<ExitCode, libpool::Error> {
    let directory = env::args_os().nth(1).map_or_else(|| ".".into(), PathBuf::from);
    // The walk waits whenever it is 64 files ahead, so a huge tree needs no more memory than a small one.
    let pool = Pool::builder().name("count").queue_capacity(64).when_full(WhenFull::Block).build()?;
    let totals = Totals::default();
    pool.scope(|scope| totals.report(&directory, walk(scope, &directory, &totals)))?;
    println!("{} lines in {} files", totals.lines.into_inner(), totals.files.into_inner());
    Ok(if totals.has_error.into_inner() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
