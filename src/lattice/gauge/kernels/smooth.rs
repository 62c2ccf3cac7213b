//! The kernels of the gradient flow and of smearing.

use std::sync::Arc;

use super::common::{TAGS, class_of};
use super::paths::{
    ALGEBRA, ALGEBRA_ELEMENTS, STENCIL, Sweep, Time, after_paths, path_defines, site_fits,
};
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::kernels::{FIELD, SITES, SU3};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{AsReal, Columns, Element, Field, define_list};
use crate::lattice::gauge::{Action, Storage};
use crate::lattice::{Real, SiteBox};
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::{Arguments, Program, Reduction, Wide, reduce};
use crate::{Buffer, Result, arguments};

arguments! {
    struct Smooth<'a, T: Real> {
        links: &'a Field,
        smoothed: &'a mut Field,
        forces: &'a mut Field,
        products: &'a [&'a Field],
        sweep: Sweep,
        memory: AsReal<T>,
        step: AsReal<T>,
        weight: AsReal<T>,
        error_weight: AsReal<T>,
        is_last: u32,
    }
}

/// Does a stage of the gradient flow, or a step of stout smearing.
pub static SMOOTH: Kernel =
    Kernel::new("gauge_smooth", after_paths![ALGEBRA, STENCIL, embed!("lattice/gauge/smooth.cl")])
        .arguments(Smooth::<f32>::SIGNATURE)
        .tags(TAGS)
        .max_threads(|target| target.limits.threads.min(128), &[64, 128, 256, 512])
        .min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
        .parameters(&[Columns::SITES])
        .constraints(&[site_fits::<DIRECTIONS>()]);

arguments! {
    struct Rectangles<'a> {
        links: &'a Field,
        double_links: &'a mut Field,
        long_staples: &'a mut Field,
        sweep: Sweep,
    }
}

/// Makes the products that the rectangles of Symanzik flow share.
pub static RECTANGLES: Kernel =
    Kernel::new("gauge_rectangles", after_paths![STENCIL, embed!("lattice/gauge/rectangles.cl")])
        .arguments(Rectangles::SIGNATURE)
        .tags(TAGS)
        .max_threads(|target| target.limits.threads.min(128), &[64, 128, 256, 512])
        .min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
        .parameters(&[Columns::SITES])
        .constraints(&[site_fits::<DIRECTIONS>()]);

arguments! {
    struct StepError<'a> {
        forces: &'a Field,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Measures the error of a step of the flow.
pub static STEP_ERROR: Kernel = Kernel::new(
    "gauge_step_error",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SU3, ALGEBRA, embed!("lattice/gauge/step_error.cl")],
)
.arguments(StepError::SIGNATURE)
.min_blocks(|_| 2, &[1, 2, 3, 4, 6, 8])
.constraints(&[reduce::FITS]);

/// X ← `memory` X + `step` Z(U), then U ← exp(`weight` X) U.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// 0 in a step's first stage.
    pub memory: f64,
    pub step: f64,
    pub weight: f64,
    /// The share of `step` Z(U) in the step's error.
    pub error_weight: f64,
    /// Until the last stage, links have two rows and the force is kept.
    pub is_last: bool,
}

/// What decides a [`Smoother`]'s programs and memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scheme {
    pub action: Action,
    pub time: Time,
    /// Whether a step's error is measured, and the step can be undone.
    pub is_adaptive: bool,
}

/// The memory of the flow and of smearing.
#[derive(Debug)]
pub struct Smoother {
    pub scheme: Scheme,
    earlier: Field,
    /// If it is adaptive, the errors follow them.
    forces: Field,
    /// Symanzik flow's double links and long staples.
    products: Option<[Field; 2]>,
    /// If it is adaptive, the links that the latest step started from.
    start: Option<Field>,
}

impl Smoother {
    pub fn new<T: Real>(links: &Field, scheme: Scheme) -> Result<Self> {
        let own = links.layout.element;
        let field =
            |element| Field::allocate(&links.context, links.layout.lattice, element, None, 1);
        let product = |storage: Storage| field(storage.element::<T>(own.arrangement));
        let numbers = DIRECTIONS * ALGEBRA_ELEMENTS * if scheme.is_adaptive { 2 } else { 1 };
        Ok(Self {
            scheme,
            earlier: field(own)?,
            forces: field(Element { numbers, granule: ALGEBRA_ELEMENTS, ..own })?,
            products: match scheme.action {
                Action::Wilson => None,
                Action::Symanzik => Some([product(Storage::TwoRows)?, product(Storage::Full)?]),
            },
            start: scheme.is_adaptive.then(|| field(own)).transpose()?,
        })
    }

    /// The programs of a stage and of its products.
    pub fn programs<T: Real>(&self) -> Result<Arc<(Program, Option<Program>)>> {
        let Self { scheme, earlier: links, forces, products, .. } = self;
        let key =
            (SMOOTH.name, links.layout, scheme.action, scheme.time.boundary, scheme.is_adaptive);
        links.context.cached(key, || {
            let class = class_of::<T>(links, &scheme.action.to_string());
            let common = || path_defines::<T>(links, scheme.time.boundary);
            let rectangles = products.as_ref().map(|[doubles, staples]| {
                let variant =
                    doubles.define("double_links", staples.define("long_staples", common()));
                links.context.program(&RECTANGLES, &class, variant)
            });
            let variant = forces.define("forces", links.define("smoothed", common()));
            let variant = define_list("products", products.as_slice().as_flattened(), variant)
                .flag("HAS_RECTANGLES", products.is_some());
            Ok((links.context.program(&SMOOTH, &class, variant)?, rectangles.transpose()?))
        })
    }

    /// Begins a stage: the links become the earlier ones, and `links` is free for the new.
    pub fn begin_stage<T: Real>(&mut self, links: &mut Field) -> Result<()> {
        std::mem::swap(&mut self.earlier, links);
        let programs = self.programs::<T>()?;
        let (Some(program), Some([double_links, long_staples])) = (&programs.1, &mut self.products)
        else {
            return Ok(());
        };
        // The borders' products are needed too. Those that wrap round are never read.
        let (links, time) = (&self.earlier, self.scheme.time);
        let sweep = Sweep::new(program, DIRECTIONS, links.layout.lattice.whole(), time);
        // SAFETY: the three fields have one lattice, and neighbours are taken within its extents.
        unsafe {
            program.run(sweep.grid(), Rectangles { links, double_links, long_staples, sweep })
        }
    }

    /// Writes the new links of `sites`.
    pub fn run<T: Real>(
        &mut self,
        smoothed: &mut Field,
        stage: &Stage,
        sites: SiteBox,
    ) -> Result<()> {
        sites.check_within(&smoothed.layout.lattice.whole())?;
        if sites.volume() == 0 {
            return Ok(());
        }
        let program = &self.programs::<T>()?.0;
        let sweep = Sweep::new(program, DIRECTIONS, sites, self.scheme.time);
        let [memory, step, weight, error_weight] =
            [stage.memory, stage.step, stage.weight, stage.error_weight]
                .map(|factor| AsReal(T::nearest(factor)));
        let (Self { earlier: links, forces, products, .. }, is_last) = (self, stage.is_last.into());
        let products = products.as_ref().map(<[_; 2]>::each_ref);
        let products = products.as_slice().as_flattened();
        let smooth = Smooth {
            links,
            smoothed,
            forces,
            products,
            sweep,
            memory,
            step,
            weight,
            error_weight,
            is_last,
        };
        // SAFETY: the fields have one lattice, which holds the sites.
        unsafe { program.run(sweep.grid(), smooth) }
    }

    /// After a step's first stage, it keeps the earlier links for [`Self::undo_step`].
    pub fn end_stage(&mut self, stage: &Stage) {
        if let Some(start) = self.start.as_mut().filter(|_| stage.memory == 0.0) {
            std::mem::swap(start, &mut self.earlier);
        }
    }

    /// For an adaptive scheme.
    pub fn undo_step(&mut self, links: &mut Field) {
        self.start.iter_mut().for_each(|start| std::mem::swap(start, links));
    }

    /// For an adaptive scheme: the sum over the interior's links of the latest step's squared error.
    pub fn squared_error<T: Real>(&self) -> Result<Vec<f64>> {
        let (forces, reduction) = (&self.forces, Reduction::of_sums(1));
        let program = forces.context.cached((STEP_ERROR.name, forces.layout), || {
            let variant = arithmetic::<T>().with("ALGEBRA_ELEMENTS", ALGEBRA_ELEMENTS);
            let variant = reduction.define(forces.define("forces", variant));
            forces.context.program(&STEP_ERROR, &Class::default(), variant)
        })?;
        assert!(self.scheme.is_adaptive);
        let needed = program.groups(Grid::Items(forces.layout.lattice.volume()));
        let groups = program.groups(Grid::Automatic).min(needed);
        // SAFETY: the forces have their errors, and each group has its total.
        reduction.download(&forces.context, [1, groups], |partials| unsafe {
            program.run(Grid::Groups(groups), StepError { forces, partials })
        })
    }
}
