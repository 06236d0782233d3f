//! One walk over a parsed template: it notes what is read and where text stands, and adds the calls
//! that charge loops and Go's built-in functions to the budget.

use ecow::EcoString;
use foldhash::HashMap;
use gotmpl::parse::{ActionNode, CommandNode, Expr, ListNode, Node, Number, PipeNode, Pos};

/// No template can spell these names.
pub const CHARGE_STEPS: &str = " steps";
pub const CHARGE_VALUE: &str = " value";
pub const CHARGE_FORMAT: &str = " format";

/// The built-in functions whose work grows with their arguments.
const COSTLY: [&str; 13] =
    ["print", "printf", "println", "html", "js", "urlquery", "slice", "eq", "ne", "lt", "le", "gt", "ge"];

#[derive(Default)]
pub struct Survey {
    pub references: Vec<Vec<EcoString>>,
    /// The line on which each piece of text starts, by its address.
    pub texts: HashMap<usize, u32>,
    line_ends: Vec<usize>,
    steps: i64,
}

impl Survey {
    pub fn new(source: &str) -> Self {
        Self { line_ends: memchr::memchr_iter(b'\n', source.as_bytes()).collect(), ..Self::default() }
    }

    /// A list that may run many times, and so pays for its length each time.
    pub fn body(&mut self, list: &mut ListNode, source: &str) {
        let before = self.steps;
        self.list(list, source);
        let steps = Expr::Number(list.pos, Number::Int(self.steps - before + 1));
        let pipe = pipe(list.pos, vec![call(list.pos, CHARGE_STEPS, Some(steps))]);
        list.nodes.insert(0, Node::Action(ActionNode { pos: list.pos, pipe }));
    }

    fn list(&mut self, list: &mut ListNode, source: &str) {
        for node in &mut list.nodes {
            self.steps += 1;
            let is_loop = matches!(node, Node::Range(_));
            match node {
                Node::Text(node) => {
                    // Trimming may have taken lines from its start.
                    let trimmed = source.get(node.pos.offset..).and_then(|rest| rest.find(&*node.text));
                    let start = node.pos.offset + trimmed.unwrap_or(0);
                    let line = self.line_ends.partition_point(|end| *end < start);
                    self.texts.insert(node.text.as_ptr().addr(), line as u32);
                }
                Node::Action(node) => self.pipe(&mut node.pipe),
                Node::Template(node) => node.pipe.iter_mut().for_each(|pipe| self.pipe(pipe)),
                Node::List(list) => self.list(list, source),
                Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                    self.pipe(&mut branch.pipe);
                    (if is_loop { Self::body } else { Self::list })(self, &mut branch.body, source);
                    branch.else_body.iter_mut().for_each(|list| self.list(list, source));
                }
                Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
            }
        }
    }

    fn pipe(&mut self, pipe: &mut PipeNode) {
        for mut command in std::mem::take(&mut pipe.commands) {
            self.references.extend(indexed(&command));
            command.args.iter_mut().for_each(|argument| self.expression(argument));
            let pos = command.pos;
            if let [Expr::Identifier(_, name), arguments @ ..] = &mut command.args[..]
                && COSTLY.contains(&name.as_str())
            {
                for (position, argument) in arguments.iter_mut().enumerate() {
                    let charge = if name == "printf" && position == 0 { CHARGE_FORMAT } else { CHARGE_VALUE };
                    let charged = call(pos, charge, Some(std::mem::replace(argument, Expr::Nil(pos))));
                    *argument = Expr::Pipe(pos, self::pipe(pos, vec![charged]));
                }
                if !pipe.commands.is_empty() {
                    pipe.commands.push(call(pos, CHARGE_VALUE, None));
                }
            }
            pipe.commands.push(command);
        }
    }

    fn expression(&mut self, expression: &mut Expr) {
        self.steps += 1;
        self.references.extend(keys(expression).filter(|keys| !keys.is_empty()));
        match expression {
            Expr::Pipe(_, pipe) => self.pipe(pipe),
            Expr::Chain(_, inner, _) => self.expression(inner),
            _ => {}
        }
    }
}

fn keys(expression: &Expr) -> Option<Vec<EcoString>> {
    let keys = match expression {
        Expr::Dot(_) => &[][..],
        Expr::Field(_, keys) => keys,
        Expr::Variable(_, name, keys) if name == "$" => keys,
        _ => return None,
    };
    Some(keys.iter().map(|key| key.as_str().into()).collect())
}

/// The keys of `index .a.b "c"`.
fn indexed(command: &CommandNode) -> Option<Vec<EcoString>> {
    let [Expr::Identifier(_, name), map, rest @ ..] = &command.args[..] else { return None };
    let mut keys = keys(map).filter(|_| name == "index" || name == "get")?;
    for key in rest {
        let Expr::String(_, key) = key else { return None };
        keys.push((**key).into());
    }
    Some(keys)
}

fn call(pos: Pos, function: &str, argument: Option<Expr>) -> CommandNode {
    CommandNode { pos, args: [Expr::Identifier(pos, function.into())].into_iter().chain(argument).collect() }
}

fn pipe(pos: Pos, commands: Vec<CommandNode>) -> PipeNode {
    PipeNode { pos, decl: Vec::new(), commands, is_assign: false }
}
