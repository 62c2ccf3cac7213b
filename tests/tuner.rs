//! The tuner, on a kernel whose fastest and whose wrong settings are known.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::{assert_fails, devices, open};
use hepcl::registry::{Class, Defines, Grid, Kernel, Origin, Parameter, Profile, Source};
use hepcl::runtime::{Arg, Program};
use hepcl::workload::{Outcome, Trial, Tuner, Workload};
use hepcl::{Buffer, Context, Device, Error, catalog};

/// Adds one in place. With a `delay` of 0 it is wrong, and with 1 it does not compile.
const fn increment(sources: &'static [Source]) -> Kernel {
    const DELAY: Parameter =
        Parameter::integer("delay", "milliseconds to wait", [0, 99], |_| 12, &[0, 1, 2, 6, 20]);
    Kernel::new("increment", sources)
        .tags(&["a b c d wrong untimed"])
        .max_threads(|_| 32, &[])
        .min_blocks(|_| 1, &[])
        .parameters(&[DELAY])
}

const SOURCE: Source = Source {
    name: "increment.cl",
    text: "#if DELAY == 1\n#error refused\n#endif\nKERNEL void increment(global int *x) { if (get_global_id(0) == 0) *x += DELAY != 0; }",
};
static INCREMENT: Kernel = increment(&[SOURCE]);
static EDITED: Kernel = increment(&[SOURCE, Source { name: "note.cl", text: "// edited" }]);

struct Incrementing(String);

struct Prepared {
    context: Context,
    class: Class,
    value: Buffer<i32>,
}

impl Workload for Incrementing {
    fn name(&self) -> &str {
        &self.0
    }

    fn bytes(&self) -> u64 {
        8
    }

    fn prepare(&self, context: &Context) -> hepcl::Result<Box<dyn Trial>> {
        if self.0 == "unchanging" {
            let program = context.program(&INCREMENT, &Class::new("a"), Defines::new())?;
            return Ok(Box::new(Unchanging(program, context.zeros(1)?)));
        }
        Ok(Box::new(Prepared {
            context: context.clone(),
            class: Class::new(&self.0),
            value: context.zeros(1)?,
        }))
    }
}

impl Trial for Prepared {
    fn run(&mut self) -> hepcl::Result<()> {
        let values = self.context.values(&INCREMENT, &self.class)?;
        let program = self.context.compile(&values, Defines::new())?;
        std::thread::sleep(Duration::from_millis(values.integer("delay").into()) * 3);
        // SAFETY: the kernel takes one integer.
        unsafe { program.launch(Grid::Groups(1), &[Arg::output(&mut self.value)]) }
    }

    fn check(&mut self) -> hepcl::Result<()> {
        self.context.values(&INCREMENT, &Class::new("untimed"))?;
        self.value.write(0, &[if self.class == Class::new("wrong") { 0 } else { 41 }])?;
        self.run()?;
        (self.value.to_vec()? == [42]).then_some(()).ok_or(Error::WrongResult("not 42".into()))
    }
}

fn context(device: &Device, cache: &Path) -> Context {
    open(device, |options| {
        options.kernels.push(&INCREMENT);
        options.cache_dir = Some(cache.into());
        options.limits.threads = 256;
    })
}

fn tune(context: &Context, names: &[&str], seconds: u64) -> Vec<Outcome> {
    let workloads: Vec<_> =
        names.iter().map(|&name| Box::new(Incrementing(name.into())) as _).collect();
    let results = Tuner::new(context, Duration::from_secs(seconds)).tune(&workloads, |_, _| {});
    results.unwrap().into_iter().map(|tuned| tuned.outcome).collect()
}

fn delay(context: &Context, kernel: &'static Kernel, class: &str) -> (u32, Origin) {
    let values = context.values(kernel, &Class::new(class)).unwrap();
    (values.integer("delay"), values.iter().last().unwrap().2)
}

/// Every file under `folder`, with its contents.
fn files(folder: &Path) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => vec![(path.clone(), fs::read_to_string(path).unwrap())],
    };
    paths.flat_map(within).collect()
}

/// <https://github.com/lattice/quda/issues/1134>
#[test]
fn the_fastest_candidate_that_is_right_is_kept() {
    for device in devices() {
        let cache = tempfile::tempdir().unwrap();
        let tuned = context(device, cache.path());
        assert!(
            matches!(tune(&tuned, &["a"], 600)[..], [Outcome::Improved { before, after }] if after < before)
        );
        for context in [&tuned, &context(device, cache.path())] {
            assert_eq!(delay(context, &INCREMENT, "a"), (2, Origin::Tuned));
            assert_eq!(delay(context, &INCREMENT, "b"), (12, Origin::Default));
            assert_eq!(delay(context, &INCREMENT, "untimed"), (12, Origin::Default));
            assert_eq!(delay(context, &EDITED, "a"), (12, Origin::Default));
        }
        assert_eq!(tuned.overrides(), Profile::new());

        let exported = cache.path().join("exported.toml");
        fs::write(&exported, tuned.tuned_profile().unwrap().to_string()).unwrap();
        let elsewhere = open(device, |options| {
            options.kernels.push(&INCREMENT);
            options.profile = Some(exported);
        });
        assert_eq!(delay(&elsewhere, &INCREMENT, "a"), (2, Origin::UserProfile));
    }
}

/// <https://github.com/lattice/quda/issues/1558>
#[test]
fn only_a_faster_result_changes_what_is_stored() {
    let cache = tempfile::tempdir().unwrap();
    let fresh = || context(&devices()[0], cache.path());
    let run = || Incrementing("a".into()).prepare(&fresh()).unwrap().check().unwrap();
    run();
    assert!(matches!(tune(&fresh(), &["a"], 0)[..], [Outcome::Skipped(_)]));
    assert_eq!(files(&cache.path().join("tuned")), []);

    tune(&fresh(), &["a"], 600);
    let stored = files(&cache.path().join("tuned"));
    run();
    assert!(matches!(tune(&fresh(), &["a"], 600)[..], [Outcome::Unchanged(_)]));
    // An override that is worse than what is stored must not become the mark to beat.
    let overridden = fresh();
    overridden.set_overrides(Profile::new().with("increment", "delay", 20)).unwrap();
    assert!(matches!(tune(&overridden, &["a"], 600)[..], [Outcome::Unchanged(_)]));
    assert_eq!(files(&cache.path().join("tuned")), stored);
}

/// <https://github.com/lattice/quda/issues/87>
#[test]
fn a_foreign_oversized_or_cut_result_falls_through() {
    let (cache, device) = (tempfile::tempdir().unwrap(), &devices()[0]);
    tune(&context(device, cache.path()), &["a"], 600);
    let [(path, text)] = &files(&cache.path().join("tuned"))[..] else { panic!("one result") };
    let with = |text: &str| {
        fs::write(path, text).unwrap();
        context(device, cache.path()).values(&INCREMENT, &Class::new("a")).unwrap()
    };
    assert_eq!(with(&text.replace(&device.name, "another GPU")).integer("delay"), 12);
    assert_eq!(with(&text[..text.find("max_threads = 3").unwrap() + 15]).threads(), 32);
    let oversized = with(&text.replace("max_threads = 32", "max_threads = 1024"));
    assert_eq!((oversized.threads(), oversized.integer("delay")), (32, 2));
}

#[test]
fn tuners_that_run_at_once_or_die_lose_nothing() {
    let (cache, device) = (tempfile::tempdir().unwrap(), &devices()[0]);
    let fresh = || context(device, cache.path());
    std::thread::scope(|scope| {
        scope.spawn(|| tune(&fresh(), &["a", "c"], 600));
        scope.spawn(|| tune(&fresh(), &["b", "c"], 600));
        let dying = scope.spawn(|| {
            let workloads = ["d", "a"].map(|name| Box::new(Incrementing(name.into())) as _);
            Tuner::new(&fresh(), Duration::MAX)
                .tune(&workloads, |family, _| assert_ne!(family, "a"))
        });
        assert!(dying.join().is_err());
    });
    for class in ["a", "b", "c", "d"] {
        assert_eq!(delay(&fresh(), &INCREMENT, class).1, Origin::Tuned);
    }
}

#[test]
fn a_folder_that_cannot_take_results_is_refused_at_once() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let tuner = Tuner::new(&context(&devices()[0], file.path()), Duration::MAX);
    assert_fails(tuner.tune(&[], |_, _| {}), "tuned");
}

#[test]
fn cases_with_the_same_parameters_are_tuned_together_or_not_at_all() {
    let workload = |name| catalog::workload(name).unwrap();
    for names in [
        ["bandwidth/1MiB", "bandwidth/1GiB"],
        ["hist/extent/f32/1/normal/1MiB", "hist/extent/f32/1/sorted/1GiB"],
    ] {
        assert_eq!(workload(names[0]).family(), workload(names[1]).family());
    }
    let cache = tempfile::tempdir().unwrap();
    let from_host =
        ["from-host/hist/even/u8/256/uniform/9KiB", "from-host/plaquette/f32/r18/2x2x2x2"];
    let tuner = Tuner::new(&context(&devices()[0], cache.path()), Duration::MAX);
    for tuned in tuner.tune(&from_host.map(workload), |_, _| {}).unwrap() {
        assert!(matches!(tuned.outcome, Outcome::Skipped(_)), "{tuned:?}");
    }
}

#[test]
fn a_family_that_fails_does_not_stop_the_others() {
    let cache = tempfile::tempdir().unwrap();
    let outcomes = tune(&context(&devices()[0], cache.path()), &["wrong", "a"], 600);
    assert_eq!(outcomes[0], Outcome::Failed("wrong result: not 42".into()));
    assert!(matches!(outcomes[1], Outcome::Improved { .. }));
}

/// Compiles once, so no candidate would reach its kernel.
struct Unchanging(Program, Buffer<i32>);

impl Trial for Unchanging {
    fn run(&mut self) -> hepcl::Result<()> {
        // SAFETY: the kernel takes one integer.
        unsafe { self.0.launch(Grid::Groups(1), &[Arg::output(&mut self.1)]) }
    }

    fn check(&mut self) -> hepcl::Result<()> {
        self.run()
    }
}

#[test]
fn a_workload_that_keeps_its_first_values_is_an_error() {
    let cache = tempfile::tempdir().unwrap();
    let outcomes = tune(&context(&devices()[0], cache.path()), &["unchanging"], 600);
    assert!(
        matches!(&outcomes[0], Outcome::Failed(cause) if cause.contains("Context::revision")),
        "{outcomes:?}"
    );
}
