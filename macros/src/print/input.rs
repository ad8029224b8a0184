//! What the `macro_rules!` wrappers pass on: `$crate, mode, format, arguments...`.
//!
//! The wrappers match each argument as an expression, so each arrives as one invisible group.
//! Groups are passed through untouched, which keeps their spacing for `stringify!`.

use proc_macro2::{Delimiter, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, Result};

use super::literal::FormatString;

/// Which macro the user called.
pub enum Mode {
    /// `print!` or `println!`
    Plain,
    /// A macro with this variant of `Level`.
    Level(&'static str),
    /// `watch!`
    Watch,
    /// `__encode!`
    Encode,
}

pub struct Argument {
    pub name: Option<String>,
    pub value: TokenStream,
    /// A constant expression for the name that sinks show.
    pub label: TokenStream,
    pub span: Span,
}

pub struct Input {
    pub krate: TokenTree,
    pub mode: Mode,
    pub format: FormatString,
    pub arguments: Vec<Argument>,
}

impl Input {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut parts = split_at_commas(tokens).into_iter();
        let misuse = || Error::new(Span::call_site(), "call this through one of the print macros");
        let krate = parts.next().and_then(|part| part.into_iter().next()).ok_or_else(misuse)?;
        let called = parts.next().ok_or_else(misuse)?.to_string();
        let mode = match called.as_str() {
            "print" | "println" => Mode::Plain,
            "error" => Mode::Level("Error"),
            "warn" => Mode::Level("Warn"),
            "info" | "dbg" => Mode::Level("Info"),
            "debug" => Mode::Level("Debug"),
            "trace" => Mode::Level("Trace"),
            "watch" => Mode::Watch,
            "encode" => Mode::Encode,
            _ => return Err(misuse()),
        };

        if called == "dbg" {
            let (source, value) = parts.next().zip(parts.next()).ok_or_else(misuse)?;
            let (label, span) = (quote!(::core::stringify!(#source)), locate(&source));
            let format = FormatString::labelled(label.clone(), " = {:#?}", span);
            let arguments = vec![Argument { name: None, value, label, span }];
            return Ok(Self { krate, mode, format, arguments });
        }

        if called == "watch" {
            let (name, value) = parts.next().zip(parts.next()).ok_or_else(misuse)?;
            let span = locate(&value);
            let mut located = krate.clone();
            located.set_span(krate.span().located_at(span));
            let value = quote_spanned!(span=> *#located::schema::watched(&(#value)));
            let named = Argument::named(&syn::parse2(name)?, value, span);
            let format = FormatString::labelled(named.label.clone(), " = {:?}", span);
            return Ok(Self {
                krate,
                mode,
                format,
                arguments: vec![Argument { name: None, ..named }],
            });
        }

        let mut format = match parts.next() {
            Some(format) => FormatString::parse(format)?,
            None if called == "println" => FormatString::parse(quote!(""))?,
            None => {
                let message = "requires at least a format string argument";
                return Err(Error::new(Span::call_site(), message));
            }
        };
        format.newline = called == "println";

        let mut arguments = Vec::<Argument>::new();
        for argument in parts.map(Argument::parse) {
            let named = arguments.last().is_some_and(|last| last.name.is_some());
            let message = match &argument.name {
                None if named => "positional arguments cannot follow named arguments".into(),
                Some(name) if arguments.iter().any(|other| other.name == argument.name) => {
                    format!("duplicate argument named `{name}`")
                }
                _ => {
                    arguments.push(argument);
                    continue;
                }
            };
            return Err(Error::new(argument.span, message));
        }
        Ok(Self { krate, mode, format, arguments })
    }
}

impl Argument {
    fn parse(tokens: TokenStream) -> Self {
        let span = locate(&tokens);
        let inner: Vec<_> = match tokens.clone().into_iter().next() {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::None => {
                group.stream().into_iter().collect()
            }
            _ => tokens.clone().into_iter().collect(),
        };
        match inner.as_slice() {
            [TokenTree::Ident(name), TokenTree::Punct(sign), value @ ..]
                if sign.as_char() == '=' && !continues_operator(sign.spacing(), value) =>
            {
                Self::named(name, value.iter().cloned().collect(), span)
            }
            _ => {
                let label = quote!(::core::stringify!(#tokens));
                Self { name: None, value: tokens, label, span }
            }
        }
    }

    pub fn named(name: &Ident, value: TokenStream, span: Span) -> Self {
        let name = name.unraw().to_string();
        Self { label: quote!(#name), name: Some(name), value, span }
    }
}

/// Where the user wrote an expression. An invisible group's own span is the wrapper's `$argument`.
pub fn locate(tokens: &TokenStream) -> Span {
    match tokens.clone().into_iter().next() {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::None => {
            locate(&group.stream())
        }
        Some(token) => token.span(),
        None => Span::call_site(),
    }
}

/// Whether an `=` is the start of `==`.
fn continues_operator(spacing: Spacing, rest: &[TokenTree]) -> bool {
    spacing == Spacing::Joint
        && matches!(rest, [TokenTree::Punct(next), ..] if next.as_char() == '=')
}

fn split_at_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens
        .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','))
        .map(|part| part.iter().cloned().collect())
        .collect()
}
