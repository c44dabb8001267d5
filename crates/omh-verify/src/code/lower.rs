//! From a grammar's nodes to the tree: expressions. The grammars name the same things differently,
//! so each arm lists all the names, and each look-up all the fields.

use std::ops::Range;
use std::sync::Arc;

use omh_syntax::Node;

use super::{Expr, Grammar, Kind, Source, listed};

/// What lies deeper is kept as text.
const MAX_DEPTH: usize = 300;

pub(super) struct Lowering<'a> {
    pub(super) source: &'a Arc<Source>,
    pub(super) grammar: Grammar,
    /// The text that was parsed: the file, or a macro's arguments with a frame around them.
    pub(super) text: &'a str,
    /// What takes a place in `text` to its place in the file.
    pub(super) shift: isize,
    pub(super) depth: usize,
    pub(super) in_function: bool,
    pub(super) definitions: Vec<(String, u64)>,
}

/// The first of the space-separated fields that `node` has.
pub(super) fn field<'t>(node: Node<'t>, names: &str) -> Option<Node<'t>> {
    names.split(' ').find_map(|name| node.child_by_field_name(name))
}

pub(super) fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

/// The children that mean something, which comments, types and modifiers do not.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let (mut cursor, mut found) = (node.walk(), Vec::new());
    let mut has_more = cursor.goto_first_child();
    while has_more {
        let child = cursor.node();
        let is_idle = || {
            matches!(cursor.field_name(), Some("type" | "type_arguments" | "type_parameters"))
                || matches!(
                    child.kind(),
                    "comment"
                        | "line_comment"
                        | "block_comment"
                        | "line_continuation"
                        | "heredoc_body"
                        | "modifier"
                        | "modifiers"
                        | "mutable_specifier"
                        | "visibility_modifier"
                        | "type_qualifier"
                        | "storage_class_specifier"
                        | "accessibility_modifier"
                        | "type_annotation"
                        | "optional_chain"
                        | "label"
                        | "keyword_separator"
                        | "positional_separator"
                )
        };
        if child.is_named() && !is_idle() {
            found.push(child);
        }
        has_more = cursor.goto_next_sibling();
    }
    found
}

impl<'a> Lowering<'a> {
    pub(super) fn new(source: &'a Arc<Source>) -> Self {
        let (grammar, text) = (source.grammar, &source.text);
        Self {
            source,
            grammar,
            text,
            shift: 0,
            depth: 0,
            in_function: false,
            definitions: Vec::new(),
        }
    }

    pub(super) fn spelling(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn place(&self, expr: Expr, Range { start, end }: Range<usize>) -> Expr {
        let shifted = |at: usize| at.saturating_add_signed(self.shift);
        expr.at(self.source, shifted(start)..shifted(end))
    }

    pub(super) fn lower(&mut self, node: Node<'_>) -> Expr {
        self.depth += 1;
        let expr = if self.depth > MAX_DEPTH {
            Expr::leaf(Kind::Text, self.spelling(node))
        } else {
            (self.literal(node))
                .or_else(|| self.expression(node))
                .or_else(|| self.statement(node))
                .or_else(|| self.declaration(node))
                .or_else(|| self.import(node))
                .or_else(|| self.macro_use(node))
                .unwrap_or_else(|| self.other(node))
        };
        self.depth -= 1;
        self.place(expr, node.byte_range())
    }

    pub(super) fn get(&mut self, node: Node<'_>, names: &str) -> Expr {
        field(node, names).map_or_else(Expr::nothing, |it| self.lower(it))
    }

    pub(super) fn all(&mut self, node: Node<'_>) -> Vec<Expr> {
        children(node).into_iter().map(|it| self.lower(it)).collect()
    }

    pub(super) fn first(&mut self, node: Node<'_>) -> Expr {
        children(node).first().map_or_else(Expr::nothing, |it| self.lower(*it))
    }

    /// The tokens of `node` that are no nodes of their own, such as `not in`.
    pub(super) fn operator(&self, node: Node<'_>) -> String {
        let tokens: Vec<_> = node.children(&mut node.walk()).filter(|it| !it.is_named()).collect();
        tokens.iter().map(Node::kind).collect::<Vec<_>>().join(" ")
    }

    fn expression(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "identifier"
            | "type_identifier"
            | "field_identifier"
            | "property_identifier"
            | "constant"
            | "package_identifier"
            | "namespace_identifier"
            | "variable_name"
            | "global_variable"
            | "implicit_parameter"
            | "crate"
            | "super" => Expr::name(self.spelling(node)),
            "self" | "this" => Expr::name("self"),
            "instance_variable" => Expr::name("self").member(self.spelling(node)),
            "attribute"
            | "member_expression"
            | "field_expression"
            | "selector_expression"
            | "field_access"
            | "member_access_expression"
            | "scoped_identifier"
            | "scoped_type_identifier"
            | "qualified_identifier"
            | "qualified_name"
            | "qualified_type"
            | "scope_resolution"
            | "method_reference" => {
                let parts = children(node);
                let name = self.lower(*parts.last()?);
                match parts[..] {
                    [object, _, ..] => self.lower(object).member(if name.kind == Kind::Number {
                        &name.text
                    } else {
                        name.last_name()
                    }),
                    _ => name,
                }
            }
            "call"
            | "call_expression"
            | "method_invocation"
            | "invocation_expression"
            | "new_expression"
            | "object_creation_expression"
            | "implicit_object_creation_expression"
            | "annotation"
            | "marker_annotation" => self.call(node),
            "keyword_argument" | "pair" | "pair_pattern" | "field_initializer"
            | "element_value_pair" | "initializer_pair" | "keyed_element" => {
                let parts = self.all(node);
                let (key, value) = (parts.first()?, parts.last()?.clone());
                let is_word = key.kind == Kind::Name
                    && !(self.grammar == Grammar::Python && node.kind() == "pair");
                if is_word {
                    Expr::pair(&key.text, value)
                } else {
                    Expr::of(Kind::Pair, [key.clone(), value])
                }
            }
            "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "shorthand_field_identifier"
            | "shorthand_field_initializer" => {
                Expr::pair(self.spelling(node), Expr::name(self.spelling(node)))
            }
            "argument" | "attribute_argument" | "field_pattern" => match &self.all(node)[..] {
                [name, value] => Expr::pair(&name.text, value.clone()),
                parts => parts.last()?.clone(),
            },
            "list" if self.grammar == Grammar::Shell => return None,
            "list"
            | "tuple"
            | "set"
            | "dictionary"
            | "array"
            | "object"
            | "hash"
            | "array_expression"
            | "tuple_expression"
            | "array_initializer"
            | "initializer_list"
            | "initializer_expression"
            | "collection_expression"
            | "literal_value"
            | "string_array"
            | "symbol_array"
            | "pattern_list"
            | "list_pattern"
            | "tuple_pattern"
            | "array_pattern"
            | "object_pattern"
            | "slice_pattern"
            | "left_assignment_list"
            | "right_assignment_list"
            | "destructured_parameter"
            | "exceptions"
            | "element_value_array_initializer"
            | "structured_binding_declarator" => {
                let as_pair = |it: Expr| {
                    if it.is(Kind::Assign, "=") {
                        Expr::pair(it.part(0).last_name(), it.part(1))
                    } else {
                        it
                    }
                };
                Expr::of(Kind::List, self.all(node).into_iter().map(as_pair).collect::<Vec<_>>())
            }
            "expression_list" => match &self.all(node)[..] {
                [only] => only.clone(),
                items => Expr::of(Kind::List, items),
            },
            "composite_literal" | "struct_expression" | "struct_pattern" => self.record(node),
            "tuple_struct_pattern" => self.get(node, "type").call(self.all(node)),
            "subscript"
            | "subscript_expression"
            | "index_expression"
            | "array_access"
            | "element_reference"
            | "element_access_expression" => Expr::op("[]", self.all(node)),
            "slice" | "slice_expression" | "range_expression" | "range" => {
                let shape: String = node
                    .children(&mut node.walk())
                    .map(|it| if it.is_named() { "_" } else { it.kind() })
                    .collect();
                Expr::op(&shape, self.all(node))
            }
            "binary_expression"
            | "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "binary"
            | "unary_expression"
            | "unary_operator"
            | "unary"
            | "not_operator"
            | "prefix_unary_expression"
            | "pointer_expression"
            | "let_chain" => self.operation(node),
            "instanceof_expression" | "is_expression" => Expr::op("instanceof", self.all(node)),
            "reference_expression" if self.spelling(node).starts_with("&mut") => {
                Expr::op("&", [self.first(node)])
            }
            "await" | "await_expression" => Expr::op("await", [self.first(node)]),
            "try_expression" => self.first(node).member("unwrap").call([]),
            "cast_expression" | "type_cast_expression" | "type_conversion_expression" => {
                let (value, kind) =
                    (self.get(node, "value operand"), self.spelling(field(node, "type")?));
                let narrows = listed(
                    "int long short byte char bool float u8 u16 u32 i8 i16 i32 i64 f32",
                    kind,
                );
                if narrows && !value.is_scalar() { Expr::op("cast", [value]) } else { value }
            }
            "generic_type" | "generic_function" | "template_function" | "template_type"
            | "generic_name" => self.lower(node.named_child(0)?),
            "array_creation_expression" | "implicit_array_creation_expression" => {
                self.all(node).pop()?
            }
            "parenthesized_expression"
            | "parenthesized_statements"
            | "expression_statement"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression"
            | "type_assertion_expression"
            | "reference_expression"
            | "reference_pattern"
            | "mut_pattern"
            | "ref_pattern"
            | "literal_element"
            | "class_literal"
            | "decorator"
            | "as_pattern_target"
            | "field_designator"
            | "bracketed_argument_list"
            | "subscript_argument_list"
            | "condition_clause"
            | "arrow_expression_clause"
            | "pointer_type"
            | "superclass"
            | "command_name"
            | "interpolation"
            | "template_substitution"
            | "simple_expansion"
            | "jsx_expression"
            | "defer_statement"
            | "collection_element"
            | "expression_element"
            | "typeof_expression"
            | "extends_clause"
            | "global_statement"
            | "type" => {
                let parts = children(node);
                let inner = parts.iter().find(|it| it.kind() != "interpolation_brace");
                inner.map_or_else(Expr::nothing, |it| self.lower(*it))
            }
            _ => return None,
        })
    }

    pub(super) fn call(&mut self, node: Node<'_>) -> Expr {
        let named = field(node, "function constructor method name type");
        let mut callee = named.map_or_else(
            || Expr::name(if node.kind().contains("creation") { "new" } else { "call" }),
            |it| self.lower(it),
        );
        if let Some(object) = field(node, "receiver object") {
            callee = self.lower(object).member(&callee.text);
        }
        let mut arguments = Vec::new();
        // C# names the expected exception between angle brackets.
        let generic =
            named.and_then(|it| field(it, "name")).filter(|it| it.kind() == "generic_name");
        if let Some(types) = generic.and_then(|it| it.named_child(1)) {
            arguments = self.all(types);
        }
        let last = children(node).into_iter().rfind(|it| it.kind().ends_with("argument_list"));
        match field(node, "arguments").or(last) {
            Some(list) if list.kind().contains("argument") => arguments.extend(self.all(list)),
            other => arguments.extend(other.map(|it| self.lower(it))),
        }
        if let Some(block) = field(node, "block") {
            arguments.push(self.function(block));
        }
        let bodies = children(node)
            .into_iter()
            .filter(|it| listed("class_body initializer_expression", it.kind()));
        for body in bodies.collect::<Vec<_>>() {
            arguments.push(match body.kind() {
                "class_body" => Expr::of(Kind::Class, [Expr::nothing(), self.block(body)]),
                _ => self.lower(body),
            });
        }
        match &arguments[..] {
            // An anonymous class of one method is a lambda.
            [class]
                if class.kind == Kind::Class
                    && let [method] = &class.part(1).parts[..]
                    && method.unmarked().0.kind == Kind::Function =>
            {
                Expr::of(Kind::Function, method.unmarked().0.parts.clone())
            }
            [path] if path.kind == Kind::Text && callee.is(Kind::Name, "require") => {
                self.module(&path.text)
            }
            // C# leaves the type out where it is known, and fills a collection after it is made.
            [items]
                if self.grammar == Grammar::CSharp
                    && items.kind == Kind::List
                    && node.kind().contains("creation")
                    && !items.parts.iter().any(|it| it.kind == Kind::Pair) =>
            {
                items.clone()
            }
            [] if self.grammar == Grammar::CSharp && callee.is(Kind::Name, "List") => {
                Expr::of(Kind::List, [])
            }
            _ => callee.call(arguments),
        }
    }

    fn operation(&mut self, node: Node<'_>) -> Expr {
        let (operator, parts) = (self.operator(node), self.all(node));
        let operators: Vec<_> = operator.split(' ').collect();
        match (&*operator, &parts[..]) {
            ("*" | "+", [only]) => only.clone(),
            // Python's `a < b < c`.
            (_, [_, _, _, ..]) if operators.len() + 1 == parts.len() => {
                let links = parts.windows(2).zip(operators).map(|(pair, it)| Expr::op(it, pair));
                Expr::op("and", links.collect::<Vec<_>>())
            }
            _ => Expr::op(&operator, parts),
        }
    }

    /// A literal of a named type. Go's rows get the names of their fields, where the table has them.
    fn record(&mut self, node: Node<'_>) -> Expr {
        let kind = field(node, "type name");
        let name =
            kind.filter(|it| it.kind().ends_with("identifier") || it.kind() == "qualified_type");
        let name = name.map_or_else(Expr::nothing, |it| self.lower(it));
        let mut items = self.all(field(node, "body").unwrap_or(node));
        let row =
            kind.and_then(|it| field(it, "element value")).and_then(|it| self.field_names(it));
        if let Some(names) = row {
            let named = |row: &Expr| match row.parts.first() {
                Some(first) if row.kind == Kind::List && first.kind != Kind::Pair => row.with(
                    names
                        .iter()
                        .zip(&row.parts)
                        .map(|(name, it)| Expr::pair(name, it.clone()))
                        .collect(),
                ),
                _ => row.clone(),
            };
            let entry = |it: &Expr| {
                if it.kind == Kind::Pair {
                    it.with(vec![it.part(0), named(&it.part(1))])
                } else {
                    named(it)
                }
            };
            items = items.iter().map(entry).collect();
        }
        Expr::new(Kind::List, name.last_name(), items)
    }

    /// The fields of the Go struct that `kind` is, or names in this file.
    fn field_names(&self, kind: Node<'_>) -> Option<Vec<&'a str>> {
        let mut definition = kind;
        if kind.kind() == "type_identifier" {
            let at =
                self.text.find(&format!("type {} struct", self.spelling(kind)))? + "type ".len();
            let root = std::iter::successors(Some(kind), Node::parent).last()?;
            definition = field(root.descendant_for_byte_range(at, at + 1)?.parent()?, "type")?;
        }
        let list = definition.named_child(0).filter(|_| definition.kind() == "struct_type")?;
        Some(
            children(list)
                .into_iter()
                .flat_map(|it| fields(it, "name"))
                .map(|it| self.spelling(it))
                .collect(),
        )
    }

    fn other(&mut self, node: Node<'_>) -> Expr {
        if let Some(name) = field(node, "name").filter(|_| !self.in_function) {
            self.define(self.spelling(name), field(node, "type"));
        }
        match node.named_child_count() {
            0 if node.kind() == "jsx_text" => {
                Expr::leaf(Kind::Text, omh_core::text::one_line(self.spelling(node)))
            }
            0 => Expr::name(self.spelling(node)),
            _ => {
                let mut parts = self.all(node);
                parts.retain(|it| !it.is(Kind::Text, ""));
                Expr::op(node.kind(), parts)
            }
        }
    }
}
