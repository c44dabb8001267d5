//! Finds where a name is defined, with tree-sitter.

use std::ops::Range;

use omh_syntax::Node;

use super::paths::{language, listed};
use super::{declarations, words};

/// The kinds of node that define their name, over all grammars.
const DEFINITIONS: &str = "function_item function_signature_item struct_item enum_item union_item \
    trait_item type_item const_item static_item macro_definition enum_variant \
    function_definition class_definition function_declaration generator_function_declaration \
    class_declaration abstract_class_declaration method_definition interface_declaration \
    type_alias_declaration enum_declaration internal_module method_declaration type_spec \
    type_alias const_spec record_declaration annotation_type_declaration enum_constant \
    type_definition alias_declaration preproc_def preproc_function_def enumerator \
    method singleton_method class module";
/// Kinds that define their name only with a body: `struct point *next` defines nothing.
const WITH_BODY: &str = "struct_specifier union_specifier enum_specifier class_specifier mod_item";
/// Kinds that count outside a function, or where they bind one.
const BINDINGS: &str = "variable_declarator assignment var_spec init_declarator pair \
    assignment_expression field_definition public_field_definition";

/// The lines of each definition of the name, counted from 0. A file that no grammar reads gives
/// the first line of each likely one.
pub(super) fn definitions(path: &str, text: &str, name: &str) -> Vec<Range<usize>> {
    if !words::mentions(text, name) {
        return Vec::new();
    }
    parsed(path, text, name).unwrap_or_else(|| {
        let is_declared = declarations::guess(path, text).any(|declared| declared == name);
        let lines = text.lines().enumerate().filter(|_| is_declared);
        let declaring = lines.filter(|(_, line)| declarations::on_line(line) == Some(name));
        declaring.map(|(at, _)| at..at + 1).collect()
    })
}

fn parsed(path: &str, text: &str, name: &str) -> Option<Vec<Range<usize>>> {
    let tree = language(path)?.parse(text)?;
    let places = text.match_indices(name).take(2000).map(|(at, _)| at..at + name.len());
    let nodes = places.filter_map(|place| {
        let node = tree.root_node().descendant_for_byte_range(place.start, place.end)?;
        defined_by(node).filter(|_| node.byte_range() == place)
    });
    let lines = |node: Node<'_>| {
        let end = node.end_position();
        node.start_position().row..end.row + usize::from(end.column > 0)
    };
    let found: Vec<_> = nodes.map(lines).collect();
    // Macros can hide a definition from the grammar.
    (!found.is_empty() || !tree.root_node().has_error()).then_some(found)
}

/// The definition whose name this node is.
fn defined_by(mut node: Node<'_>) -> Option<Node<'_>> {
    loop {
        let parent = node.parent()?;
        let fields = ["name", "declarator", "left", "key", "property"];
        let is_name = fields.iter().any(|field| parent.child_by_field_name(field) == Some(node));
        let kind = parent.kind();
        if !is_name && kind != "reference_declarator" {
            return None;
        } else if listed(DEFINITIONS, kind) {
            return Some(parent);
        } else if listed(WITH_BODY, kind) {
            return parent.child_by_field_name("body").map(|_| parent);
        } else if listed(BINDINGS, kind) {
            return is_lasting(parent).then_some(parent);
        }
        // C and C++ wrap a name in declarators, and JavaScript assigns to `exports.name`.
        node = parent;
    }
}

fn is_lasting(binding: Node<'_>) -> bool {
    let is_function = |node: Node<'_>| {
        ["function", "method", "lambda", "func_literal", "constructor"]
            .iter()
            .any(|word| node.kind().contains(word))
    };
    let value = ["value", "right"].iter().find_map(|field| binding.child_by_field_name(field));
    // `require("a")` takes a name from elsewhere.
    let is_import = value.is_some_and(|value| {
        let arguments = value.child_by_field_name("arguments").and_then(|all| all.named_child(0));
        let callee = value.child_by_field_name("function").map(|node| node.byte_range().len());
        callee == Some("require".len()) && arguments.is_some_and(|node| node.kind() == "string")
    });
    value.is_some_and(is_function)
        || (!is_import
            && !listed("pair assignment_expression", binding.kind())
            && !std::iter::successors(binding.parent(), Node::parent).any(is_function))
}
