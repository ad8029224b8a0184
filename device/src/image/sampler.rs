//! How an image is sampled.

/// How texels, or mip levels, combine into a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest one alone.
    Nearest,
    /// The neighbours, weighted in steps of 1/256.
    Linear,
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Address {
    /// The texel at the edge.
    Clamp,
    /// The image again.
    Wrap,
    /// The image again, flipped every other time.
    Mirror,
    /// Zero in every channel.
    Border,
}

/// How an image is sampled. Start from [`Self::LINEAR`] or [`Self::NEAREST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// The filter within a level.
    pub filter: Filter,
    /// The filter between levels.
    pub level_filter: Filter,
    /// The address modes along x, y and z.
    pub address: [Address; 3],
}

impl Sampler {
    /// Blends texels and levels, and clamps to the edge.
    pub const LINEAR: Self =
        Self { filter: Filter::Linear, level_filter: Filter::Linear, address: [Address::Clamp; 3] };

    /// Takes the nearest texel of the nearest level, and clamps to the edge.
    pub const NEAREST: Self =
        Self { filter: Filter::Nearest, level_filter: Filter::Nearest, ..Self::LINEAR };

    /// This sampler with one address mode on every axis.
    #[must_use]
    pub const fn with_address(self, address: Address) -> Self {
        Self { address: [address; 3], ..self }
    }

    /// What the CPU back end has in place of a texture object.
    #[doc(hidden)]
    pub fn to_bits(self) -> u64 {
        let [x, y, z] = self.address.map(|address| address as u8);
        u64::from_le_bytes([self.filter as u8, self.level_filter as u8, x, y, z, 0, 0, 0])
    }

    /// The sampler that has these bits, if there is one.
    #[doc(hidden)]
    #[cfg(not(target_os = "cuda"))]
    pub fn try_from_bits(bits: u64) -> Option<Self> {
        (bits & !u64::from_le_bytes([1, 1, 3, 3, 3, 0, 0, 0]) == 0).then(|| Self::from_bits(bits))
    }

    #[cfg(not(target_os = "cuda"))]
    #[inline]
    pub(super) fn from_bits(bits: u64) -> Self {
        const FILTERS: [Filter; 2] = [Filter::Nearest, Filter::Linear];
        const MODES: [Address; 4] =
            [Address::Clamp, Address::Wrap, Address::Mirror, Address::Border];
        let [filter, level_filter, x, y, z, ..] = bits.to_le_bytes().map(usize::from);
        Self {
            filter: FILTERS[filter],
            level_filter: FILTERS[level_filter],
            address: [MODES[x], MODES[y], MODES[z]],
        }
    }
}
