use anyhow::{Result, ensure};
use hepcl::catalog::KERNELS;
use hepcl::registry::{Class, Defines, Kernel, Specialisation};

use crate::output::say;
use crate::setup::Setup;

#[derive(clap::Args)]
pub struct Args {
    /// Only kernels whose names contain this
    #[arg(default_value = "")]
    name: String,
    /// The tags of a class of problems, such as "f32 even single unweighted bins-1k large"
    #[arg(long, value_name = "TAGS", default_value = "")]
    class: String,
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let kernels: Vec<_> =
        KERNELS.iter().filter(|kernel| kernel.name.contains(&args.name)).collect();
    let names: Vec<_> = KERNELS.iter().map(|kernel| kernel.name).collect();
    ensure!(
        !kernels.is_empty(),
        "no kernel is called `{}`; there are {}",
        args.name,
        names.join(", ")
    );

    let class = Class::new(&args.class);
    let own_tags = |kernel: &Kernel| -> Vec<_> {
        let tags = args.class.split_whitespace();
        tags.filter(|tag| kernel.check_class(&Class::new(tag)).is_ok()).collect()
    };
    if let Some(likeliest) = kernels.iter().rev().max_by_key(|kernel| own_tags(kernel).len()) {
        likeliest.check_class(&class)?;
    }

    let context = setup.context()?;
    say!("{}", context.device());
    let tuned = context.tuned_profile().unwrap_or_default();
    for kernel in kernels {
        let values = context.values(kernel, &Class::new(&own_tags(kernel).join(" ")))?;
        say!("\n{}", kernel.name);
        for (parameter, (name, value, origin)) in kernel.all_parameters().zip(values.iter()) {
            say!("  {name:<18} {value:<12} {origin:<22} {}", parameter.summary);
        }
        let program = Specialisation { values, variant: Defines::new() };
        for line in program.defines(context.target()).to_string().lines() {
            say!("    {line}");
        }
        say!("    {}", program.options(context.target()));
        for class in tuned.classes(kernel.name) {
            say!("  tuned for --class \"{class}\"");
        }
    }
    Ok(())
}
