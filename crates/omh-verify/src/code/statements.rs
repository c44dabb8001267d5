//! From a grammar's nodes to the tree: statements.

use omh_syntax::Node;

use super::lower::{Lowering, children, field, fields};
use super::{Expr, Grammar, Kind, listed};

/// A longer switch is kept as it is, and not as nested conditions.
const MAX_CASES: usize = 100;

fn branch(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::of(Kind::If, [condition, then, otherwise])
}

pub(super) fn assign(how: &str, target: Expr, value: Expr) -> Expr {
    Expr::new(Kind::Assign, how, vec![target, value])
}

fn is_handler(node: &Node<'_>) -> bool {
    listed("except_clause catch_clause rescue", node.kind())
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, node: Node<'_>) -> Expr {
        let block = self.sequence(&children(node));
        self.place(block, node.byte_range())
    }

    pub(super) fn sequence(&mut self, nodes: &[Node<'_>]) -> Expr {
        let (mut items, mut marks, mut start) = (Vec::<Expr>::new(), Vec::new(), None);
        for node in nodes {
            if listed("attribute_item decorator", node.kind()) {
                start.get_or_insert(node.start_byte());
                marks.push(self.mark(*node));
                continue;
            }
            let mut item = self.lower(*node);
            if let Some(start) = start.take() {
                let marked =
                    Expr::of(Kind::Marked, [vec![item], std::mem::take(&mut marks)].concat());
                item = self.place(marked, start..node.end_byte());
            }
            // Catch2 and doctest put a body after the macro that names it.
            let is_body = node.kind() == "compound_statement" && self.grammar == Grammar::Cpp;
            match items.pop_if(|it| {
                is_body && it.kind == Kind::Call && !it.last_name().contains(char::is_lowercase)
            }) {
                Some(call) => {
                    let body = Expr::of(Kind::Function, [Expr::of(Kind::List, []), item]);
                    items.push(call.with([&call.parts[..], &[body]].concat()));
                }
                None if item.is(Kind::Block, "flat") => items.extend(item.parts.iter().cloned()),
                None if item.kind == Kind::Nothing => {}
                None => items.push(item),
            }
        }
        Expr::of(Kind::Block, items)
    }

    /// Statements that belong to the block around them.
    pub(super) fn flat(&self, mut items: Vec<Expr>) -> Expr {
        match items.len() {
            1 => items.swap_remove(0),
            _ => Expr::new(Kind::Block, "flat", items),
        }
    }

    pub(super) fn statement(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "try_statement" | "try_with_resources_statement" | "begin" | "body_statement" => {
                self.attempt(node)
            }
            "block" | "statement_block" | "compound_statement" | "block_body" | "then" | "else"
            | "else_clause" | "finally_clause" | "ensure" | "do_group" | "do"
            | "constructor_body" | "unsafe_block" | "async_block" | "subshell" | "preproc_else"
            | "static_initializer" => self.block(node),
            "statement_list"
            | "export_statement"
            | "const_declaration"
            | "var_declaration"
            | "var_spec_list"
            | "lexical_declaration"
            | "variable_declaration"
            | "local_declaration_statement"
            | "import_declaration"
            | "import_spec_list"
            | "resource_specification"
            | "with_clause"
            | "declaration_command"
            | "template_declaration"
            | "linkage_specification"
            | "declaration_list"
                if !(self.grammar == Grammar::Java && node.kind() == "import_declaration") =>
            {
                let items = self.block(node).parts.clone();
                self.flat(items)
            }
            "pass_statement"
            | "empty_statement"
            | "package_clause"
            | "package_declaration"
            | "hash_bang_line" => Expr::nothing(),
            "if_statement"
            | "if_expression"
            | "if"
            | "unless"
            | "elsif"
            | "if_modifier"
            | "unless_modifier"
            | "ternary_expression"
            | "conditional_expression"
            | "conditional"
            | "preproc_if"
            | "preproc_ifdef"
            | "preproc_elif" => self.condition(node),
            "let_condition" => {
                Expr::op("matches", [self.get(node, "value"), self.get(node, "pattern")])
            }
            "switch_statement"
            | "switch_expression"
            | "expression_switch_statement"
            | "match_expression"
            | "match_statement"
            | "case" => self.switch(node)?,
            "for_statement"
            | "for_in_statement"
            | "for_expression"
            | "enhanced_for_statement"
            | "foreach_statement"
            | "for_range_loop"
            | "for"
            | "while_statement"
            | "while_expression"
            | "while"
            | "loop_expression" => self.repeat(node),
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                let body = self.get(node, "body");
                children(node).into_iter().skip(1).rfold(body, |body, clause| match clause.kind() {
                    "if_clause" => branch(self.first(clause), body, Expr::nothing()),
                    _ => Expr::of(
                        Kind::For,
                        [self.get(clause, "left"), self.get(clause, "right"), body],
                    ),
                })
            }
            "with_statement" => {
                let (items, body) = (children(*children(node).first()?), self.get(node, "body"));
                items.into_iter().rfold(body, |body, item| {
                    let with = Expr::of(Kind::With, [self.get(item, "value"), body]);
                    self.place(with, node.byte_range())
                })
            }
            "as_pattern" => assign("=", self.get(node, "alias"), self.first(node)),
            "assert_statement" => Expr::name("assert").call([self.first(node)]),
            "go_statement" => Expr::name("spawn")
                .call([Expr::of(Kind::Function, [Expr::of(Kind::List, []), self.first(node)])]),
            "delete_statement" => assign("=", self.first(node), Expr::null()),
            "return_statement" | "return_expression" | "return" => self.leave("return", node),
            "yield" if self.grammar == Grammar::Ruby => {
                Expr::name("&block").call(self.first(node).parts.clone())
            }
            "yield" | "yield_expression" => self.leave("yield", node),
            "break_statement" | "break_expression" | "break" => self.leave("break", node),
            "continue_statement" | "continue_expression" | "next" => self.leave("continue", node),
            "raise_statement" | "throw_statement" | "throw_expression" => self.leave("throw", node),
            "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "augmented_assignment"
            | "named_expression"
            | "augmented_assignment_expression"
            | "compound_assignment_expr"
            | "operator_assignment"
            | "variable_assignment" => {
                let how = field(node, "operator").map_or("=", |it| self.spelling(it));
                let (target, value) = (self.get(node, "left name"), self.get(node, "right value"));
                if how == "="
                    && (!self.in_function
                        || target.root().is(Kind::Name, "self")
                        || target.written().contains("exports"))
                {
                    self.define(
                        target.last_name().trim_start_matches('@'),
                        field(node, "right").and_then(|it| field(it, "parameters")),
                    );
                }
                assign(how, target, value)
            }
            "update_expression"
            | "inc_statement"
            | "dec_statement"
            | "postfix_unary_expression" => match &*self.operator(node) {
                "!" => self.first(node),
                step => assign(
                    &step.replace("++", "+=").replace("--", "-="),
                    self.first(node),
                    Expr::numeral(1.0),
                ),
            },
            _ if self.grammar == Grammar::Shell => self.command(node)?,
            _ => return None,
        })
    }

    fn leave(&mut self, how: &str, node: Node<'_>) -> Expr {
        let value = self.first(node);
        Expr::new(
            Kind::Leave,
            how,
            vec![if value.is_op("argument_list") { value.part(0) } else { value }],
        )
    }

    fn condition(&mut self, node: Node<'_>) -> Expr {
        let parts = children(node);
        if let (Grammar::Python, "conditional_expression", &[then, condition, otherwise]) =
            (self.grammar, node.kind(), &parts[..])
        {
            return branch(self.lower(condition), self.lower(then), self.lower(otherwise));
        }
        let is_alternative =
            |it: &Node<'_>| listed("elif_clause else_clause preproc_else preproc_elif", it.kind());
        let mut alternatives = fields(node, "alternative");
        if alternatives.is_empty() {
            alternatives.extend(parts.iter().copied().filter(is_alternative));
        }
        let otherwise =
            alternatives.into_iter().rfold(Expr::nothing(), |otherwise, it| match it.kind() {
                "elif_clause" => self.guarded(it, otherwise),
                _ => self.lower(it),
            });
        let whole = self.guarded(node, otherwise);
        match field(node, "initializer") {
            Some(first) => {
                Expr::of(Kind::Block, [self.lower(first), self.place(whole, node.byte_range())])
            }
            None => whole,
        }
    }

    fn guarded(&mut self, node: Node<'_>, otherwise: Expr) -> Expr {
        let mut parts = children(node);
        parts.retain(|it| !listed("elif_clause else_clause preproc_else preproc_elif", it.kind()));
        let mut condition = field(node, "condition")
            .or(parts.first().copied())
            .map_or_else(Expr::nothing, |it| self.lower(it));
        if node.kind().starts_with("unless") || self.spelling(node).starts_with("#ifndef") {
            condition = Expr::op("!", [condition]);
        }
        let then = match field(node, "consequence body") {
            Some(body) => self.lower(body),
            None => self.sequence(parts.get(1..).unwrap_or_default()),
        };
        // A header's include guard is no condition.
        if self.depth <= 1
            && otherwise.kind == Kind::Nothing
            && self.spelling(node).contains(&format!("#define {}", condition.part(0).text))
            && condition.is_op("!")
        {
            return self.flat(then.parts.clone());
        }
        branch(condition, then, otherwise)
    }

    fn switch(&mut self, node: Node<'_>) -> Option<Expr> {
        let subject = field(node, "value subject condition");
        let mut cases = children(field(node, "body").unwrap_or(node));
        cases.retain(|it| Some(*it) != subject);
        if cases.len() > MAX_CASES {
            return None;
        }
        let subject = subject.map(|it| self.lower(it));
        Some(cases.into_iter().rfold(Expr::nothing(), |otherwise, case| {
            let (parts, text) = (children(case), self.spelling(case));
            let is_default = text.starts_with("default") || text.starts_with("else");
            let has_label =
                !is_default || parts.first().is_some_and(|it| it.kind() == "switch_label");
            let mut body = self
                .sequence(parts.get(usize::from(has_label)..).unwrap_or_default())
                .parts
                .clone();
            body.pop_if(|it| it.is(Kind::Leave, "break"));
            let (body, Some(label)) =
                (Expr::of(Kind::Block, body), parts.first().filter(|_| !is_default))
            else {
                return self.sequence(parts.get(usize::from(has_label)..).unwrap_or_default());
            };
            let mut pattern = self.lower(*label);
            while pattern.kind == Kind::Op
                && pattern.parts.len() == 1
                && (pattern.text.ends_with("pattern") || pattern.text.ends_with("label"))
            {
                pattern = pattern.part(0);
            }
            let condition = match subject.clone() {
                _ if pattern.is(Kind::Name, "_") => return body,
                Some(subject) => Expr::op("matches", [subject, pattern]),
                None => pattern,
            };
            self.place(branch(condition, body, otherwise), case.byte_range())
        }))
    }

    fn repeat(&mut self, node: Node<'_>) -> Expr {
        let (body, parts) = (self.get(node, "body"), children(node));
        let head = parts
            .iter()
            .copied()
            .find(|it| listed("range_clause for_clause", it.kind()))
            .unwrap_or(node);
        if let Some(collection) = field(head, "right value") {
            let (pattern, mut collection) =
                (self.get(head, "left pattern name declarator variable"), self.lower(collection));
            if self.grammar == Grammar::Shell {
                collection = Expr::of(
                    Kind::List,
                    fields(node, "value").into_iter().map(|it| self.lower(it)).collect::<Vec<_>>(),
                );
            } else if self.grammar == Grammar::Go {
                let pattern = if pattern.kind == Kind::List {
                    pattern
                } else {
                    Expr::of(Kind::List, [pattern])
                };
                return Expr::of(
                    Kind::For,
                    [pattern, Expr::name("enumerate").call([collection]), body],
                );
            }
            return Expr::of(Kind::For, [pattern, collection, body]);
        }
        let bare = parts
            .first()
            .copied()
            .filter(|_| self.grammar == Grammar::Go && head == node && parts.len() > 1);
        let condition =
            field(head, "condition").or(bare).map_or(Expr::boolean(true), |it| self.lower(it));
        let body = Expr::of(Kind::Block, [body, self.get(head, "update increment")]);
        let whole = self.place(Expr::of(Kind::While, [condition, body]), node.byte_range());
        Expr::of(Kind::Block, [self.get(head, "initializer init"), whole])
    }

    fn attempt(&mut self, node: Node<'_>) -> Expr {
        let (handlers, rest): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_handler);
        let (last, body): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|it| listed("finally_clause ensure", it.kind()));
        if handlers.is_empty() {
            return self.block(node);
        }
        let mut parts = vec![self.sequence(&body)];
        for handler in handlers {
            let mut inner = children(handler);
            let body = inner
                .pop_if(|it| listed("block statement_block compound_statement then", it.kind()));
            let head = inner.first().map_or("", |it| self.spelling(*it));
            let types = crate::pattern::re!(r"\b[A-Z]\w+")
                .find_iter(head)
                .map(|it| Expr::name(it.as_str()));
            let types = Expr::of(Kind::List, types.collect::<Vec<_>>());
            let pair =
                Expr::of(Kind::Pair, [types, body.map_or_else(Expr::nothing, |it| self.lower(it))]);
            parts.push(self.place(pair, handler.byte_range()));
        }
        let whole = self.place(Expr::of(Kind::Try, parts), node.byte_range());
        Expr::of(Kind::Block, [whole, self.sequence(&last)])
    }

    fn command(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "command" => {
                let (variables, words): (Vec<_>, Vec<_>) =
                    self.all(node).into_iter().partition(|it| it.kind == Kind::Assign);
                let program = words.first().map(|it| {
                    if it.kind == Kind::Text { Expr::name(&it.text) } else { it.clone() }
                })?;
                let variables = variables.iter().map(|it| Expr::pair(&it.part(0).text, it.part(1)));
                program.call(words.into_iter().skip(1).chain(variables))
            }
            "list" => Expr::op(&self.operator(node), self.all(node)),
            "negated_command" => Expr::op("!", [self.first(node)]),
            "test_command" => Expr::name("test").call(self.all(node)),
            "expansion" if node.named_child_count() == 1 && self.operator(node) == "${ }" => {
                self.first(node)
            }
            _ => return None,
        })
    }
}
