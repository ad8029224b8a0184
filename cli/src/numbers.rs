//! The numbers in records, each under a name such as `p.vel.x`.

use std::fmt::{self, Write};

use warpscope_printer::{Data, Record};

/// A list's later elements share one name, and so do a call site's later numbers.
const MOST_ELEMENTS: usize = 16;
const MOST_NAMES: usize = 64;
const THE_REST: &str = "(the rest)";

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Single(f32),
    Double(f64),
}

impl Number {
    /// A `bool` counts as 0 or 1.
    pub fn of(data: &Data) -> Option<Self> {
        Some(match *data {
            Data::F64(value) => Self::Double(value),
            Data::F32(_) | Data::F16(_) | Data::Bf16(_) => Self::Single(data.as_f32()?),
            Data::Bool(value) => Self::Integer(value.into()),
            Data::I128(value) => Self::Integer(value),
            Data::U128(value) => value.try_into().map_or(Self::Double(value as f64), Self::Integer),
            _ => Self::Integer(data.as_i64().map(i128::from).or(data.as_u64().map(i128::from))?),
        })
    }

    pub fn is_less_than(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(this), Self::Integer(other)) => this < other,
            _ => self.to_f64() < other.to_f64(),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}

/// The name of a print's argument. A struct that is written out in the print goes by its type's.
pub fn short_name<'a>(expression: &'a str, value: &Data) -> &'a str {
    match (value, expression.split_once('{')) {
        (Data::Struct(it), Some((head, _))) if head.trim_end() == it.name() => head.trim_end(),
        _ => expression,
    }
}

/// A `T` for each name that the records of one call site have had.
#[derive(Default)]
pub struct Columns<T> {
    pub all: Vec<(String, T)>,
    name: String,
    /// Where the next name is likely to be.
    next: usize,
}

impl<T: Default> Columns<T> {
    pub fn add(&mut self, record: &Record, mut visit: impl FnMut(&mut T, Number)) {
        self.next = 0;
        for (name, value) in record.values() {
            self.name.clear();
            self.name.push_str(short_name(name, &value));
            self.walk(&value, &mut visit);
        }
    }

    fn walk(&mut self, data: &Data, visit: &mut impl FnMut(&mut T, Number)) {
        let start = self.name.len();
        let mut part = |step: fmt::Arguments<'_>, value| {
            _ = self.name.write_fmt(step);
            self.walk(value, visit);
            self.name.truncate(start);
        };
        match data {
            Data::List(values) => {
                let (first, rest) = values.split_at(values.len().min(MOST_ELEMENTS));
                (0..).zip(first).for_each(|(index, value)| part(format_args!("[{index}]"), value));
                rest.iter().for_each(|value| part(format_args!("[{MOST_ELEMENTS}..]"), value));
            }
            Data::Tuple(values) => {
                (0..)
                    .zip(&**values)
                    .for_each(|(index, value)| part(format_args!(".{index}"), value));
            }
            Data::Struct(it) => {
                it.fields().for_each(|(name, value)| part(format_args!(".{name}"), value))
            }
            Data::Variant(it) => {
                it.fields()
                    .for_each(|(name, value)| part(format_args!(".{}.{name}", it.name()), value));
            }
            _ => Number::of(data).into_iter().for_each(|number| visit(self.column(), number)),
        }
    }

    fn column(&mut self) -> &mut T {
        let Self { all, name, next } = self;
        let mut places = (*next..all.len()).chain(0..*next);
        let place = places.find(|&place| all[place].0 == *name).unwrap_or_else(|| {
            match all.len() {
                ..MOST_NAMES => all.push((name.clone(), T::default())),
                MOST_NAMES => all.push((THE_REST.into(), T::default())),
                _ => {}
            }
            all.len() - 1
        });
        *next = place + 1;
        &mut all[place].1
    }
}
