use super::Defines;

/// A kernel's arguments, as [`arguments!`](crate::arguments) declares them.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// Lists the parameters in OpenCL C, for a program with those definitions.
    pub declare: fn(&Defines, &mut Vec<String>),
}

impl Signature {
    /// What `ARGUMENTS` stands for.
    pub fn parameters(&self, variant: &Defines) -> String {
        let mut list = vec![];
        (self.declare)(variant, &mut list);
        list.join(", ")
    }
}
