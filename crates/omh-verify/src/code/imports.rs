//! Imports, as variables whose value is a path.

use omh_syntax::Node;

use super::lower::{Lowering, children, field, fields};
use super::statements::assign;
use super::{Expr, Grammar, Kind, is_script};
use crate::globs::{folder, join};

fn bind(name: &str, path: Expr) -> Expr {
    assign("import", Expr::name(name), path)
}

fn extend<'s>(start: Option<Expr>, segments: impl Iterator<Item = &'s str>) -> Expr {
    let step = |path: Option<Expr>, segment| {
        Some(path.map_or_else(|| Expr::leaf(Kind::Module, segment), |it| it.member(segment)))
    };
    segments
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .fold(start, step)
        .unwrap_or_else(|| Expr::leaf(Kind::Module, "."))
}

impl Lowering<'_> {
    /// The module that `path` names. A relative path is taken from the top of the project, so that
    /// it stays the same when the file that imports it moves.
    pub(super) fn module(&self, path: &str) -> Expr {
        let here = folder(&self.source.path);
        let path = if is_script(self.grammar) && path.starts_with('.') {
            let path = join(here, path);
            format!("./{}", crate::pattern::re!(r"(/index)?(\.[cm]?[jt]sx?)?$").replace(&path, ""))
        } else if is_script(self.grammar) || self.grammar == Grammar::Go {
            path.trim_start_matches("node:").to_owned()
        } else {
            let up = path.len() - path.trim_start_matches('.').len();
            let start = if up == 0 { String::new() } else { join(here, &"../".repeat(up - 1)) };
            format!("{start}/{}", path.replace("::", "/").replace('.', "/"))
        };
        extend(None, path.split('/'))
    }

    pub(super) fn import(&mut self, node: Node<'_>) -> Option<Expr> {
        let mut found = Vec::new();
        match node.kind() {
            "import_statement" if self.grammar != Grammar::Python => {
                let module = self.get(node, "source");
                self.specifiers(node, &self.module(&module.text), &mut found);
            }
            "import_statement" | "import_from_statement" => {
                let from = field(node, "module_name").map(|it| self.module(self.spelling(it)));
                for name in fields(node, "name") {
                    let (path, alias) =
                        (self.spelling(field(name, "name").unwrap_or(name)), field(name, "alias"));
                    let path = if alias.is_some() { path } else { path.split('.').next()? };
                    found.push(bind(
                        alias.map_or(path, |it| self.spelling(it)),
                        extend(from.clone(), path.split('.')),
                    ));
                }
            }
            "import_spec" => {
                let path = self.get(node, "path");
                let path = crate::pattern::re!(r"[/.]v\d+$").replace(&path.text, "");
                // A package is known by its own name, whatever its module is called.
                let module = self.module(
                    &crate::pattern::re!(r"^[^/]*\.[^/]*/(.*/)?").replace(&path, "go.mod/"),
                );
                found.push(bind(
                    field(node, "name").map_or(module.last_name(), |it| self.spelling(it)),
                    module.clone(),
                ));
            }
            "import_declaration" | "using_directive" => {
                let module = self.module(self.spelling(*children(node).last()?));
                let name = field(node, "name").map_or(module.last_name(), |it| self.spelling(it));
                let is_namespace =
                    node.kind() == "using_directive" && field(node, "name").is_none();
                found.push(bind(if is_namespace { "*" } else { name }, module.clone()));
            }
            "use_declaration" => self.uses(field(node, "argument")?, None, &mut found),
            "preproc_include"
            | "future_import_statement"
            | "extern_crate_declaration"
            | "using_declaration" => {}
            _ => return None,
        }
        Some(self.flat(found.into_iter().map(|it| self.place(it, node.byte_range())).collect()))
    }

    fn specifiers(&self, node: Node<'_>, module: &Expr, found: &mut Vec<Expr>) {
        match node.kind() {
            "identifier" => found.push(bind(self.spelling(node), module.clone())),
            "import_specifier" => {
                let [name, alias] = ["name", "alias name"]
                    .map(|it| field(node, it).map_or("", |it| self.spelling(it)));
                found.push(bind(alias, module.clone().member(name)));
            }
            _ => children(node).into_iter().for_each(|it| self.specifiers(it, module, found)),
        }
    }

    fn uses(&mut self, node: Node<'_>, prefix: Option<Expr>, found: &mut Vec<Expr>) {
        let segments = self.spelling(
            field(node, "path").filter(|_| node.kind() != "scoped_identifier").unwrap_or(node),
        );
        let path = || extend(prefix.clone(), segments.split("::").filter(|it| *it != "self"));
        self.depth += 1;
        match node.kind() {
            _ if self.depth > 100 => {}
            "use_list" => {
                children(node).into_iter().for_each(|it| self.uses(it, prefix.clone(), found))
            }
            "scoped_use_list" => {
                field(node, "list").into_iter().for_each(|it| self.uses(it, Some(path()), found))
            }
            _ => found.push(bind(
                field(node, "alias").map_or(path().last_name(), |it| self.spelling(it)),
                path(),
            )),
        }
        self.depth -= 1;
    }
}
