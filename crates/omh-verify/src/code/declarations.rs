//! From a grammar's nodes to the tree: variables, functions, classes and their marks.

use std::hash::{DefaultHasher, Hash, Hasher};

use omh_syntax::Node;

use super::lower::{Lowering, children, field, fields};
use super::statements::assign;
use super::{Expr, Grammar, Kind, listed};

impl Lowering<'_> {
    /// Notes that `name` is defined here. Layout is no part of its `signature`.
    pub(super) fn define<'t>(&mut self, name: &str, signature: impl IntoIterator<Item = Node<'t>>) {
        let mut hasher = DefaultHasher::new();
        let letters = signature.into_iter().flat_map(|it| self.spelling(it).chars());
        letters.filter(|it| !it.is_whitespace() && *it != ',').for_each(|it| it.hash(&mut hasher));
        self.definitions.push((name.to_owned(), hasher.finish()));
    }

    pub(super) fn declaration(&mut self, node: Node<'_>) -> Option<Expr> {
        let item = match node.kind() {
            "function_definition"
            | "function_declaration"
            | "function_item"
            | "function_expression"
            | "method"
            | "generator_function_declaration"
            | "generator_function"
            | "method_definition"
            | "method_declaration"
            | "constructor_declaration"
            | "operator_declaration"
            | "local_function_statement"
            | "singleton_method"
            | "arrow_function"
            | "lambda"
            | "lambda_expression"
            | "closure_expression"
            | "func_literal" => self.function(node),
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "record_declaration"
            | "class"
            | "class_specifier"
            | "module"
            | "mod_item"
            | "impl_item"
            | "namespace_definition"
            | "namespace_declaration"
            | "file_scoped_namespace_declaration" => self.class(node),
            "decorated_definition" => return self.block(node).parts.first().cloned(),
            "inner_attribute_item" => {
                return Some(assign("=", Expr::name("pytestmark"), self.mark(node)));
            }
            "let_declaration" if field(node, "alternative").is_some() => {
                let fits =
                    Expr::op("matches", [self.get(node, "value"), self.get(node, "pattern")]);
                let test = Expr::of(
                    Kind::If,
                    [Expr::op("!", [fits.clone()]), self.get(node, "alternative"), Expr::nothing()],
                );
                return Some(self.flat(vec![
                    self.place(test, node.byte_range()),
                    assign("let", fits.part(1), fits.part(0)),
                ]));
            }
            "let_declaration"
            | "variable_declarator"
            | "short_var_declaration"
            | "const_item"
            | "static_item"
            | "resource"
            | "var_spec"
            | "const_spec"
            | "field_definition"
            | "public_field_definition"
            | "property_declaration" => self.variable(node),
            "declaration" | "local_variable_declaration" | "field_declaration"
                if field(node, "name").is_none() =>
            {
                let mut declarators = fields(node, "declarator");
                if declarators.is_empty() {
                    declarators = children(node);
                    declarators.retain(|it| it.kind() == "variable_declaration");
                }
                let items = declarators.into_iter().map(|it| self.declarator(node, it)).collect();
                return Some(self.flat(items));
            }
            "pointer_declarator"
            | "reference_declarator"
            | "array_declarator"
            | "function_declarator" => self.first(node),
            _ => return None,
        };
        let lists = node
            .named_children(&mut node.walk())
            .filter(|it| listed("modifiers attribute_list", it.kind()))
            .collect::<Vec<_>>();
        let marks: Vec<_> =
            lists.into_iter().flat_map(children).map(|it| self.call(it).from(&item)).collect();
        let item = self.place(item, node.byte_range());
        Some(if marks.is_empty() {
            item
        } else {
            Expr::of(Kind::Marked, [vec![item], marks].concat())
        })
    }

    fn variable(&mut self, node: Node<'_>) -> Expr {
        let names = fields(node, "name");
        let target = match names.len() {
            0 | 1 => self.get(node, "pattern name left property"),
            _ => {
                Expr::of(Kind::List, names.into_iter().map(|it| self.lower(it)).collect::<Vec<_>>())
            }
        };
        let unnamed = || {
            children(node)
                .get(1)
                .copied()
                .filter(|_| self.grammar == Grammar::CSharp && node.kind() == "variable_declarator")
        };
        let value = field(node, "value right").or_else(unnamed);
        let lowered = value.map_or_else(Expr::nothing, |it| self.lower(it));
        if !self.in_function && lowered.root().kind != Kind::Module {
            self.define(
                &target.text,
                value.and_then(|it| field(it, "parameters")).or(field(node, "type")),
            );
        }
        assign("let", target, lowered)
    }

    /// One variable of a declaration in C, C++, Java or C#.
    fn declarator(&mut self, declaration: Node<'_>, node: Node<'_>) -> Expr {
        if node.kind().starts_with("variable_decl") {
            return self.lower(node);
        }
        let (name, mut value) =
            (self.lower(field(node, "declarator").unwrap_or(node)), self.get(node, "value"));
        if value.is_op("argument_list") || value.kind == Kind::Nothing {
            value = self.get(declaration, "type").call(value.parts.clone());
        }
        if !self.in_function {
            self.define(name.last_name(), field(node, "parameters"));
        }
        let is_prototype = !self.in_function
            && self.spelling(node).ends_with(')')
            && node.kind() != "init_declarator";
        if is_prototype {
            Expr::nothing()
        } else {
            self.place(assign("let", name, value), declaration.byte_range())
        }
    }

    pub(super) fn function(&mut self, node: Node<'_>) -> Expr {
        let declarators = std::iter::successors(Some(node), |it| {
            field(*it, "declarator")
                .or_else(|| it.named_child(0).filter(|_| it.kind() == "reference_declarator"))
        });
        let list = declarators.clone().find_map(|it| field(it, "parameters parameter"));
        let name = field(node, "name operator")
            .or(declarators.skip(1).last().filter(|it| !it.kind().starts_with("abstract")));
        let name = name.map_or("", |it| self.spelling(it)).rsplit("::").next().unwrap_or_default();
        let was_in_function = std::mem::replace(&mut self.in_function, true);
        let mut parameters = Vec::new();
        match list {
            Some(list)
                if list.named_child_count() > 0
                    || list.kind().contains("parameters")
                    || list.kind().contains("list") =>
            {
                children(list).into_iter().for_each(|it| self.parameter(it, &mut parameters));
            }
            Some(only) => parameters.push(self.lower(only)),
            None => {}
        }
        let mut body = self.get(node, "body");
        if body.kind != Kind::Block {
            body = Expr::new(Kind::Leave, "return", vec![body.clone()]).from(&body);
        }
        self.in_function = was_in_function;
        if !name.is_empty() && !was_in_function {
            let keyword = node.child(0).filter(|it| it.kind() == "async");
            self.define(
                name,
                [list, field(node, "return_type result returns type"), keyword]
                    .into_iter()
                    .flatten(),
            );
            parameters.iter().for_each(|it| {
                self.define(
                    &format!(
                        "({})",
                        it.walk().find(|it| it.kind == Kind::Name).map_or("", |it| &it.text)
                    ),
                    None,
                )
            });
        }
        let receiver = field(node, "receiver").and_then(|it| it.named_child(0));
        let Some(receiver) = receiver else {
            return Expr::new(Kind::Function, name, vec![Expr::of(Kind::List, parameters), body]);
        };
        let body = Expr::of(
            Kind::Block,
            [assign("let", self.get(receiver, "name"), Expr::name("self")), body],
        );
        let method = self.place(
            Expr::new(Kind::Function, name, vec![Expr::of(Kind::List, parameters), body]),
            node.byte_range(),
        );
        Expr::new(
            Kind::Class,
            self.get(receiver, "type").last_name(),
            vec![Expr::of(Kind::List, []), Expr::of(Kind::Block, [method])],
        )
    }

    /// Adds a pattern, or an assignment of its default.
    fn parameter(&mut self, node: Node<'_>, all: &mut Vec<Expr>) {
        let kind = field(node, "type");
        let mut names = fields(node, "name");
        names.extend(field(node, "pattern declarator left"));
        if names.is_empty() && kind.is_some() {
            // GoogleTest's `TEST(Suite, Name)` reads as a function whose parameters have no names.
            names.extend(children(node).first().copied().or(kind));
        } else if names.is_empty() && !listed("self_parameter attribute_item", node.kind()) {
            names.push(node);
        }
        for name in names {
            let pattern = self.lower(name);
            let is_the_runners = kind.is_some_and(|it| self.spelling(it).contains("testing."));
            let default =
                if is_the_runners { Expr::name("t") } else { self.get(node, "value right") };
            if !(pattern.kind == Kind::Name && listed("self cls void", &pattern.text)) {
                all.push(if default.kind == Kind::Nothing {
                    pattern
                } else {
                    assign("=", pattern, default)
                });
            }
        }
    }

    fn class(&mut self, node: Node<'_>) -> Expr {
        let name = self.get(node, "name type");
        if !self.in_function && node.kind() != "impl_item" {
            self.define(name.last_name(), None);
        }
        let lists = "argument_list superclass class_heritage base_list base_class_clause";
        let mut bases: Vec<_> = children(node)
            .into_iter()
            .filter(|it| listed(lists, it.kind()))
            .flat_map(children)
            .collect();
        bases.retain(|it| it.kind() != "access_specifier");
        let bases: Vec<_> = bases.into_iter().map(|it| self.lower(it)).collect();
        let body = match field(node, "body") {
            Some(body) => self.block(body),
            None if node.kind().starts_with("file_scoped") => {
                self.sequence(children(node).get(1..).unwrap_or_default())
            }
            None => Expr::nothing(),
        };
        if node.kind().contains("namespace") {
            return self.flat(body.parts.clone());
        }
        let bases =
            Expr::new(Kind::List, if node.kind() == "mod_item" { "mod" } else { "" }, bases);
        Expr::new(Kind::Class, name.last_name(), vec![bases, body])
    }
}
