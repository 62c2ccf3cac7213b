//! Buffers, programs, their caches, threads, and a caller's own queue.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{assert_fails, contexts, device_contexts, devices, open, options, random};
use hepcl::histogram::{Axis, Histogram};
use hepcl::registry::{Class, Defines, Grid, Kernel, Source, headers};
use hepcl::runtime::{Arg, Arguments, Program, Reduction, Wide, ocl};
use hepcl::{Buffer, Context, Error};
use rand::RngExt;

static COUNT: Kernel = Kernel::new(
    "count_items",
    &[
        headers::ATOMICS,
        Source {
            name: "count.cl",
            text: "\nKERNEL void count_items(global ulong *n) {\n    add_to_count(n, STEP);\n}",
        },
    ],
);

fn compile(context: &Context, step: &str) -> hepcl::Result<Program> {
    context.compile(&context.values(&COUNT, &Class::default())?, Defines::new().with("STEP", step))
}

fn launch(context: &Context, program: &Program, grid: Grid) -> u64 {
    let mut count = context.zeros::<u64>(1).unwrap();
    // SAFETY: the kernel takes one counter.
    unsafe { program.launch(grid, &[Arg::output(&mut count)]) }.unwrap();
    count.to_vec().unwrap()[0] / u64::from(program.values().threads())
}

#[test]
fn buffers_and_views_keep_their_values() {
    for context in contexts() {
        for len in [0, 1, 1000, (40 << 20) + 3] {
            let values: Vec<u8> = random(1).random_iter().take(len).collect();
            let mut buffer = context.upload(&values).unwrap();
            assert!(buffer.to_vec().unwrap() == values);
            let view = buffer.view(len / 3..).unwrap().view(..len / 2).unwrap();
            assert!(view.to_vec().unwrap() == values[len / 3..][..len / 2]);
            assert!(buffer.view(len..).unwrap().to_vec().unwrap().is_empty());

            buffer.clear().unwrap();
            buffer.write(len / 2, &values[len / 2..]).unwrap();
            assert!(buffer.to_vec().unwrap() == [&vec![0; len / 2], &values[len / 2..]].concat());
        }
    }
}

#[test]
fn a_kernel_is_told_whether_there_are_sub_groups() {
    for context in &common::all_contexts()[1..] {
        let program = compile(context, "HAS_SUB_GROUPS").unwrap();
        let expected = u64::from(context.target().capabilities.sub_groups);
        assert_eq!(launch(context, &program, Grid::Groups(1)), expected);
    }
}

#[test]
fn sizes_never_wrap() {
    for context in contexts() {
        assert_fails(context.zeros::<u32>((1 << 62) + 4), "out of memory");
        assert_fails(context.zeros::<u8>(1 << 60), "out of memory");
        let mut buffer = context.zeros::<u32>(4).unwrap();
        assert_fails(buffer.view(2..5), "not within 0..4");
        assert_fails(buffer.view(..=usize::MAX), "not within");
        assert_fails(buffer.write(usize::MAX, &[1]), "not within");
        assert_fails(buffer.view(..).unwrap().read(&mut [0; 3]), "4 elements into 3");
    }
}

#[test]
fn running_out_of_memory_leaves_the_context_usable() {
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 1000);
        let first = context.zeros::<u8>(600).unwrap();
        assert!(matches!(context.zeros::<u8>(600), Err(Error::OutOfMemory(_))));
        drop(first);
        assert_eq!(context.upload(&[7u8; 600]).unwrap().to_vec().unwrap(), [7; 600]);
    }
}

#[test]
fn limits_that_no_kernel_could_keep_are_refused() {
    let mut options = options();
    options.limits.local_bytes = 1024;
    assert_fails(Context::with_options(&devices()[0], &options), "4096 bytes");
}

#[test]
fn each_grid_has_its_number_of_groups() {
    for context in device_contexts() {
        let program = compile(context, "1").unwrap();
        let threads = program.values().threads() as usize;
        let automatic = program.values().integer("min_blocks") * context.target().compute_units;
        let grids =
            [Grid::Automatic, Grid::Items(2 * threads + 1), Grid::Groups(5), Grid::Items(0)];
        assert_eq!(grids.map(|grid| launch(context, &program, grid)), [automatic.into(), 3, 5, 0]);
    }
    assert!(matches!(compile(&contexts()[0], "1"), Err(Error::Unsupported(_))));
}

#[test]
fn a_build_error_names_the_true_file_and_line() {
    for context in device_contexts() {
        let log = compile(context, "undeclared_step").unwrap_err().to_string();
        assert!(log.contains("undeclared_step") && log.contains("count.cl:3"), "{log}");
    }
}

fn programs_in(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("programs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_a_recompile() {
    for device in devices() {
        let cache = tempfile::tempdir().unwrap();
        let run = |cache: &Path| {
            let context = open(device, |options| options.cache_dir = Some(cache.into()));
            for step in [2, 3] {
                let program = compile(&context, &step.to_string()).unwrap();
                assert_eq!(launch(&context, &program, Grid::Groups(1)), step);
            }
        };
        run(cache.path());
        let files = programs_in(cache.path());
        let stamps = || {
            files
                .iter()
                .map(|file| file.metadata().unwrap().modified().unwrap())
                .collect::<Vec<_>>()
        };
        let written = stamps();
        run(cache.path());
        assert!(files.len() >= 2 && stamps() == written, "a sound cache is read, not rewritten");

        let other = fs::read(&files[0]).unwrap();
        type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);
        let damages: [Damage; 4] = [
            &|bytes| bytes.truncate(bytes.len() / 2),
            &|bytes| bytes.clear(),
            &|bytes| *bytes.last_mut().unwrap() ^= 1,
            &|bytes| bytes.clone_from(&other),
        ];
        for damage in damages {
            for file in &files {
                let mut bytes = fs::read(file).unwrap();
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
            run(cache.path());
        }
        // Not even root can create a folder inside a file.
        run(&files[0].join("cache"));
    }
}

#[test]
fn threads_share_a_context() {
    fn shareable<T: Clone + Send + Sync>(context: &T) -> T {
        context.clone()
    }
    for context in contexts() {
        std::thread::scope(|scope| {
            for thread in 0..8u8 {
                let context = shareable(context);
                scope.spawn(move || {
                    let mut histogram =
                        Histogram::new(&context, Axis::even(8, 0..8).unwrap()).unwrap();
                    let samples = vec![thread; 1 << 21];
                    (0..10).for_each(|_| histogram.fill(&samples).unwrap());
                    let expected = (0..8).map(|bin| u64::from(bin == thread) * (10 << 21));
                    assert_eq!(histogram.counts().unwrap().bins, Vec::from_iter(expected));
                });
            }
        });
    }
}

#[test]
fn a_callers_queue_and_buffer_are_used_without_a_copy() {
    devices();
    for platform in ocl::Platform::list() {
        for device in ocl::Device::list_all(platform).unwrap() {
            // Intel's runtime forgets a context that only a queue refers to.
            let [own_context, other_context] = [(); 2].map(|()| {
                ocl::Context::builder().platform(platform).devices(device).build().unwrap()
            });
            let new_queue = |context| ocl::Queue::new(context, device, None).unwrap();
            let new_buffer =
                |queue| ocl::Buffer::<f32>::builder().queue(queue).len(3).build().unwrap();
            let queue = new_queue(&own_context);
            let (own, foreign) = (new_buffer(queue.clone()), new_buffer(new_queue(&other_context)));
            own.write(&[0.0f32; 3][..]).enq().unwrap();

            // SAFETY: the buffer is initialised and aligned, and only this queue uses it.
            let (context, adopted) = unsafe {
                let context = Context::adopt(&queue, &options()).unwrap();
                assert_fails(context.adopt_buffer::<f32>(&foreign), "another context");
                assert_fails(context.adopt_buffer::<f64>(&own), "whole elements");
                (context.clone(), context.adopt_buffer::<f32>(&own).unwrap())
            };
            own.write(&[0.5f32, 1.5, 1.7][..]).enq().unwrap();
            drop((own, queue, own_context));
            let mut histogram = Histogram::new(&context, Axis::even(2, 0..2).unwrap()).unwrap();
            histogram.fill(&adopted).unwrap();
            assert_eq!(histogram.counts().unwrap().bins, [1, 2]);
        }
    }
}

hepcl::cl_struct! {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Terms {
        factors: [f32; 3],
        count: u32,
    }
}

hepcl::arguments! {
    struct Moments<'a> {
        terms: Terms,
        partials: &'a mut Buffer<Wide>,
    }
}

hepcl::arguments! {
    struct Swapped<'a> {
        partials: &'a mut Buffer<Wide>,
        terms: Terms,
    }
}

static MOMENTS: Kernel = Kernel::new(
    "moments",
    &[
        headers::WIDE,
        headers::REDUCE,
        Terms::TYPEDEF,
        Source {
            name: "moments.cl",
            text: "KERNEL void moments(ARGUMENTS) {
            local ReduceScratch scratch;
            Totals totals = reduce_start();
            for (uint i = get_global_id(0); i < terms.count; i += get_global_size(0)) {
                for (int k = 0; k < TOTALS; k++) {
                    reduce_add(&totals, k, widen(terms.factors[k % 3] * (i + 1)));
                }
            }
            reduce_group(totals, &scratch, partials, get_group_id(0));
        }",
        },
    ],
)
.arguments(Moments::SIGNATURE)
.max_threads(|_| 96, &[]);

#[test]
fn reductions_take_any_sums_and_maxima() {
    let (reduction, terms) =
        (Reduction { sums: 3, maxima: 2 }, Terms { factors: [1.0, -2.0, 0.5], count: 100_001 });
    let sum = 100_001.0 * 50_001.0;
    for context in &common::all_contexts()[1..] {
        let program =
            context.program(&MOMENTS, &Class::default(), reduction.define(Defines::new())).unwrap();
        // SAFETY: each group has its totals.
        let found = reduction.download(context, [1, 37], |partials| unsafe {
            program.run(Grid::Groups(37), Moments { terms, partials })
        });
        assert_eq!(found.unwrap(), [sum, -2.0 * sum, 0.5 * sum, 100_001.0, -2.0]);
    }
}

#[test]
fn a_launch_with_other_arguments_is_an_error() {
    let (context, grid) = (&device_contexts()[0], Grid::Groups(1));
    let variant = Reduction { sums: 3, maxima: 2 }.define(Defines::new());
    let (declared, listed) = (
        context.program(&MOMENTS, &Class::default(), variant).unwrap(),
        compile(context, "1").unwrap(),
    );
    let (terms, partials) = (Terms { factors: [0.0; 3], count: 0 }, &mut context.zeros(5).unwrap());
    assert_eq!(launch(context, &listed, grid), 1);
    // SAFETY: none of these reaches the device.
    unsafe {
        assert_fails(
            declared.run(grid, Swapped { partials, terms }),
            "takes (Terms terms, global Wide *partials), not (global",
        );
        assert_fails(
            declared.launch(grid, &[Arg::value(&terms), Arg::output(partials)]),
            "not a list",
        );
        assert_fails(listed.launch(grid, &[]), "takes 1 arguments, not 0");
        assert_fails(listed.launch(grid, &[Arg::NULL; 2]), "takes 1 arguments, not 2");
    }
}

#[test]
fn a_context_makes_a_plan_once_for_each_key_and_revision() {
    let (context, made) = (contexts()[0].fork(), std::cell::Cell::new(0));
    let plan = |key: u8| *context.cached(key, || Ok(made.replace(made.get() + 1))).unwrap();
    assert_eq!([plan(1), plan(2), plan(1)], [0, 1, 0]);
    context.set_overrides(Default::default()).unwrap();
    assert_eq!([plan(2), plan(2)], [2, 2]);
}

/// <https://github.com/inducer/pyopencl/issues/395>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_buffers_of_many_gigabytes_are_cleared_and_copied() {
    for context in common::device_contexts() {
        let limits = context.target().limits;
        let len = limits.allocation_bytes.min(limits.memory_bytes / 5) as usize;
        let places = Vec::from_iter((0..len).step_by(1 << 29).chain([len - 1]));
        let read = |buffer: &hepcl::Buffer<u8>, at| buffer.view(at..=at).unwrap().to_vec().unwrap();
        let mut buffer = context.zeros::<u8>(len).unwrap();
        places.iter().for_each(|&at| buffer.write(at, &[7]).unwrap());
        let copy = buffer.try_clone().unwrap();
        buffer.clear().unwrap();
        assert!(places.iter().all(|&at| read(&buffer, at) == [0] && read(&copy, at) == [7]));
    }
}
