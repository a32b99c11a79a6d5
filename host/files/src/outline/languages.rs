//! What an outline must know of each language.

pub(super) enum Language {
    Markdown,
    Code(&'static Syntax),
}

/// Lists of words are separated by spaces.
pub(super) struct Syntax {
    extensions: &'static str,
    /// The words that a defined name follows.
    pub keywords: &'static str,
    /// The same for values, which count only at the top level or when they are functions.
    pub values: &'static str,
    /// A function may have no keyword, as in `int main() {`.
    pub bare_functions: bool,
    /// A value may have no keyword, as in `LIMIT = 3`.
    pub bare_values: bool,
    pub comment: &'static str,
    /// The marks that open and close a string or a comment which may span lines.
    pub long: &'static [(&'static str, &'static str)],
    /// It has literals such as `/"/`.
    pub regexes: bool,
    /// An apostrophe opens a character at most, since lifetimes have one too.
    pub lifetimes: bool,
}

const BLOCK_COMMENT: (&str, &str) = ("/*", "*/");
const TRIPLE_QUOTES: (&str, &str) = ("\"\"\"", "\"\"\"");
const BACKTICKS: (&str, &str) = ("`", "`");

const BRACES: Syntax = Syntax {
    extensions: "c h cc cpp cxx hh hpp hxx m mm cu ino",
    keywords: "class struct union enum namespace",
    values: "",
    bare_functions: true,
    bare_values: false,
    comment: "//",
    long: &[BLOCK_COMMENT, TRIPLE_QUOTES],
    regexes: false,
    lifetimes: false,
};

const SCRIPT: Syntax = Syntax {
    extensions: "rb rake",
    keywords: "def class module",
    bare_functions: false,
    comment: "#",
    long: &[],
    ..BRACES
};

const ALL: &[Syntax] = &[
    BRACES,
    SCRIPT,
    Syntax {
        extensions: "java cs dart groovy",
        keywords: "class interface enum record struct namespace mixin extension",
        ..BRACES
    },
    Syntax {
        extensions: "js mjs cjs jsx ts mts cts tsx vue svelte",
        keywords: "function class interface enum type namespace",
        values: "const let var",
        bare_values: true,
        long: &[BLOCK_COMMENT, BACKTICKS],
        regexes: true,
        ..BRACES
    },
    Syntax {
        extensions: "rs",
        keywords: "fn struct enum union trait impl mod type macro_rules",
        values: "const static",
        bare_functions: false,
        long: &[
            BLOCK_COMMENT,
            ("r##\"", "\"##"),
            ("r#\"", "\"#"),
            ("r\"", "\""),
            ("\"", "\""),
        ],
        lifetimes: true,
        ..BRACES
    },
    Syntax {
        extensions: "go",
        keywords: "func type",
        values: "const var",
        bare_functions: false,
        long: &[BLOCK_COMMENT, BACKTICKS],
        ..BRACES
    },
    Syntax {
        extensions: "kt kts swift scala",
        keywords: "fun func def class struct enum interface protocol extension actor object trait typealias",
        values: "val let var",
        bare_functions: false,
        ..BRACES
    },
    Syntax {
        extensions: "php",
        keywords: "function class interface trait enum",
        bare_functions: false,
        ..BRACES
    },
    Syntax {
        extensions: "zig",
        keywords: "fn",
        values: "const var",
        bare_functions: false,
        ..BRACES
    },
    Syntax {
        extensions: "py pyi pyw",
        keywords: "def class",
        bare_values: true,
        long: &[TRIPLE_QUOTES, ("'''", "'''")],
        ..SCRIPT
    },
    Syntax {
        extensions: "ex exs",
        keywords: "def defp defmodule defmacro defprotocol defimpl",
        long: &[TRIPLE_QUOTES],
        ..SCRIPT
    },
    Syntax {
        extensions: "sh bash zsh ps1 psm1 pl pm",
        keywords: "function sub",
        bare_functions: true,
        ..SCRIPT
    },
    Syntax {
        extensions: "lua",
        keywords: "function",
        bare_values: true,
        comment: "--",
        long: &[("--[[", "]]"), ("[[", "]]")],
        ..SCRIPT
    },
];

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        if has("md markdown mdx", &extension) {
            return Some(Self::Markdown);
        }
        let syntax = ALL.iter().find(|syntax| has(syntax.extensions, &extension));
        syntax.map(Self::Code)
    }
}

pub(super) fn has(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|known| known == word)
}
