//! Errors in one line of a text file.

use std::path::PathBuf;

/// What is wrong with a line of a list or of a label file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum LineError {
    #[error(
        "it is not UTF-8 text: a list must be saved as UTF-8, or as UTF-16 with a byte order mark"
    )]
    Encoding,

    #[error("it is longer than {limit} bytes")]
    TooLong { limit: usize },

    #[error(
        "the path is next to {found:?}, which does not separate fields in this file: use one \
         separator throughout. That is a tab or one space, or in a file named .csv a comma, a \
         semicolon or a tab. Only a .csv file may have quotes around its fields"
    )]
    Separator { found: char },

    #[error(
        "{text:?} names no file, so this line is either a header or a sample whose image is \
         missing: name a header's column of ids with path_column, or else start the line with #"
    )]
    HeaderOrSample { text: String },

    #[error(
        "this line is either a sample or the column numbers that pandas writes as a header: give \
         the list a header with names, such as id,label"
    )]
    NumberedColumns,

    #[error(
        "the header does not match the first sample, whose image is in another column: correct it, \
         name the column with path_column, or start a title with #"
    )]
    HeaderMismatch,

    #[error("the header has more than one column for the {column}")]
    RepeatedColumn { column: &'static str },

    #[error(
        "it is unclear which of the columns {names} holds the {column}: choose one with \
         {column}_column (the command's --{column}-column)"
    )]
    UnclearColumn { column: &'static str, names: String },

    #[error("the header has no column {name:?}, only {names}")]
    NoColumn { name: String, names: String },

    #[error("the column {name:?} was chosen, but no header comes before this sample")]
    NoHeader { name: String },

    #[error(
        "it has {found} fields: without a header, they must be a path and a label, or a path, a \
         label, a width and a height. Add a header, and choose with label_column"
    )]
    UnknownFields { found: usize },

    #[error("the {column} is missing")]
    Missing { column: &'static str },

    #[error("it has {found} fields, but expected {expected} as on line {model}")]
    TooManyFields { expected: usize, found: usize, model: usize },

    #[error("the {column} is {text:?}, which is not a positive number")]
    BadSide { column: &'static str, text: String },

    #[error(
        "the {column} is {text:?}, where the point may be a thousands separator: write it without one"
    )]
    AmbiguousSide { column: &'static str, text: String },

    #[error("a quote is opened and never closed")]
    OpenQuote,

    #[error("text follows a closing quote: within quotes, write each quote twice")]
    TextAfterQuote,

    #[error(
        "the label has CSV quoting, which is removed only in .csv files: give the file that extension"
    )]
    QuotedLabel,

    #[error("several spaces follow the path: put one space or a tab before the label")]
    SeveralSpaces,

    #[error(
        "here and on the other lines, a space follows a separator, and may or may not belong to the \
         label: remove it, or put it within quotes"
    )]
    Padded,

    #[error(
        "here and on every line, the label ends in what may be a width and a height: separate the \
         fields with tabs"
    )]
    SizeInLabel,

    #[error("{text:?} names neither an image nor an existing file")]
    NoFile { text: String },

    #[error(
        "{text:?} names neither an image nor an existing file: start a title with #, or name a \
         header's column with path_column"
    )]
    NoTitle { text: String },

    #[error("the id matches both {first:?} and {second:?}: add the extension")]
    AmbiguousId { first: String, second: String },

    #[error("the label {label:?} is not a finite number, such as 7 or -0.25")]
    NotANumber { label: String },

    #[error("{text:?} is not a number")]
    FieldNotANumber { text: String },

    #[error("the class is {text}, but must be a whole number from 0")]
    NotAClass { text: String },

    #[error("the class is {class}, but there are {classes} classes, which count from 0")]
    ClassOutOfRange { class: u32, classes: usize },

    #[error(
        "it has {found} numbers, but must have a class, and then a box's centre, width and height, \
         or the x and y of three or more corners"
    )]
    NotABox { found: usize },

    #[error("the box has a negative width or height")]
    NegativeSide,

    #[error(
        "the box has an edge at {edge}, which is outside the image: its numbers must be fractions of \
         the image's sides, from 0 to 1"
    )]
    BoxOutside { edge: String },

    #[error("the label is empty, but each sample needs a class")]
    EmptyClass,

    #[error("the label {label:?} is not among the classes")]
    UnknownClass { label: String },

    #[error(
        "the labels mix integers and names, such as {first:?} and {label:?}: give the classes to \
         number them"
    )]
    MixedLabels { first: String, label: String },

    #[error("the label {label:?} is a number in scientific notation: write it in full")]
    Scientific { label: String },

    #[error(
        "found no images up to this line: no field of {text:?} ends in an image extension, or is the \
         name or the id of a file under {root:?}. Check the root and the separator"
    )]
    NoImage { text: String, root: PathBuf },
}
