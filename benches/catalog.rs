//! The cases of `hepcl bench --full` under criterion: `cargo bench -- hist/even/f32`.

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use hepcl::workload::Set;
use hepcl::{Context, catalog};

fn every_case(criterion: &mut Criterion) {
    let context = Context::auto().expect("a device opens");
    let mut group = criterion.benchmark_group("hepcl");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for workload in catalog::matching("", &[Set::Default, Set::Large]).expect("there are cases") {
        // Prepared on first use, so that cases which the filter leaves out cost nothing.
        let mut prepared = None;
        group.throughput(Throughput::Bytes(workload.bytes()));
        group.bench_function(workload.name(), |bencher| {
            let trial = prepared.get_or_insert_with(|| {
                let mut trial = workload.prepare(&context).expect("the device holds the case");
                trial.check().expect("the result is right");
                trial
            });
            bencher.iter(|| trial.run().and_then(|()| context.finish()).expect("the case runs"));
        });
    }
}

criterion_group!(benches, every_case);
criterion_main!(benches);
