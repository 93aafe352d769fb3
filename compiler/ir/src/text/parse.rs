//! Parses a module. The result is well-formed text, and may still fail verification.

use crate::{
    ArrayData, Block, Body, Edge, Flags, Function, Global, Initializer, Inlining, Inst, Kernel,
    Linkage, Module, Op, Parameter, Relocation, Signature, SourceLocation, Terminator, Type,
    Unroll, Value, Values,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line_number}: invalid IR syntax: `{text}`")]
pub struct ParseError {
    line_number: usize,
    text: String,
}

impl std::str::FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Module, ParseError> {
        let mut parser = ModuleParser::default();
        for (line, line_number) in text.lines().zip(1..) {
            let tokens = line.split_whitespace().take_while(|token| !token.starts_with("//"));
            let (attributes, tokens): (Vec<_>, Vec<_>) =
                tokens.partition(|token| token.starts_with('+'));
            let attributes: Vec<_> = attributes.iter().map(|attribute| &attribute[1..]).collect();
            parser
                .parse_line(&tokens, &attributes)
                .ok_or_else(|| ParseError { line_number, text: line.trim().into() })?;
        }
        parser.finish_function();
        Ok(parser.module)
    }
}

fn parse_token<T: serde::de::DeserializeOwned>(token: &str) -> Option<T> {
    ron::from_str(token).ok()
}

/// Parses `F32` or `F32*4` into the type and the component count.
fn parse_type(token: &str) -> Option<(Type, u8)> {
    let (ty, component_count) = token.split_once('*').unwrap_or((token, "1"));
    Some((parse_token(ty)?, component_count.parse().ok()?))
}

/// Parses a token such as `fn3`.
fn parse_entity<E: EntityRef>(token: &str, prefix: &str) -> Option<E> {
    let index: u32 = token.strip_prefix(prefix)?.parse().ok()?;
    (index < 1 << 20).then(|| E::new(index as usize))
}

#[derive(Default)]
struct ModuleParser<'a> {
    module: Module,
    /// Of the last function.
    body: Option<BodyParser<'a>>,
}

impl<'a> ModuleParser<'a> {
    fn parse_line(&mut self, tokens: &[&'a str], attributes: &[&str]) -> Option<()> {
        let module = &mut self.module;
        match *tokens {
            [] => {}
            [id, space, size, align, ref name @ ..]
                if parse_entity(id, "global") == Some(module.globals.next_key()) =>
            {
                module.globals.push(Global {
                    name: name.join(" "),
                    linkage: Linkage::Internal,
                    space: parse_token(space)?,
                    read_only: attributes.contains(&"read_only"),
                    size: size.parse().ok()?,
                    align: align.parse().ok().filter(|align: &u32| align.is_power_of_two())?,
                    location: SourceLocation::default(),
                    init: Some(Initializer::default()),
                });
            }
            ["bytes", ref bytes @ ..] => {
                for byte in bytes {
                    self.get_last_initializer()?.bytes.push(u8::from_str_radix(byte, 16).ok()?);
                }
            }
            ["relocation", offset, target, addend] => {
                self.get_last_initializer()?.relocations.push(Relocation {
                    offset: offset.parse().ok()?,
                    target: parse_entity(target, "global")?,
                    addend: addend.parse().ok()?,
                });
            }
            [id, space, element, length]
                if parse_entity(id, "array") == Some(module.arrays.next_key()) =>
            {
                let (element, component_count) = parse_type(element)?;
                module.arrays.push(ArrayData {
                    space: parse_token(space)?,
                    element,
                    component_count,
                    length: length.parse().ok().filter(|&length| length > 0)?,
                    is_view: attributes.contains(&"view"),
                });
            }
            [id, returns, ref name @ ..]
                if parse_entity(id, "fn") == Some(module.functions.next_key()) =>
            {
                self.begin_function(name.join(" "), parse_type(returns)?, attributes);
            }
            ["declare", ref types @ ..] => {
                self.body = None;
                module.functions.last_mut()?.1.params =
                    types.iter().map(|ty| parse_token(ty)).collect::<Option<_>>()?;
            }
            ["kernel", function, ref kinds @ ..] => self.parse_kernel(function, kinds)?,
            _ => self.body.as_mut()?.parse_line(tokens, attributes)?,
        }
        Some(())
    }

    fn get_last_initializer(&mut self) -> Option<&mut Initializer> {
        self.module.globals.last_mut()?.1.init.as_mut()
    }

    fn begin_function(&mut self, name: String, (returns, count): (Type, u8), attributes: &[&str]) {
        self.finish_function();
        let inlining = attributes.iter().find_map(|attribute| parse_token(attribute));
        self.module.functions.push(Function {
            name,
            linkage: Linkage::Internal,
            params: Vec::new(),
            returns,
            return_component_count: if returns == Type::Void { 0 } else { count },
            inlining: inlining.unwrap_or(Inlining::Auto),
            is_library: attributes.contains(&"library"),
            location: SourceLocation::default(),
            body: None,
        });
        let body = Body::new(&[]);
        self.body = Some(BodyParser { block: body.entry(), body, values: FxHashMap::default() });
    }

    fn finish_function(&mut self) {
        if let Some(BodyParser { body, .. }) = self.body.take()
            && let Some((_, function)) = self.module.functions.last_mut()
        {
            function.params = body.params().iter().map(|&param| body[param].ty).collect();
            function.body = Some(body);
        }
    }

    fn parse_kernel(&mut self, function: &str, kinds: &[&str]) -> Option<()> {
        let function = parse_entity(function, "fn")?;
        let parse_parameter = |kind: &&str| {
            Some(Parameter {
                name: String::new(),
                type_name: String::new(),
                kind: parse_token(kind)?,
                is_const: false,
                is_restrict: false,
                is_volatile: false,
            })
        };
        let signature = Signature {
            name: self.module.functions.get(function)?.name.clone(),
            parameters: kinds.iter().map(parse_parameter).collect::<Option<_>>()?,
            ..Signature::default()
        };
        self.module.kernels.push(Kernel { function, signature });
        Some(())
    }
}

struct BodyParser<'a> {
    body: Body,
    block: Block,
    /// By name. A value may be used before the line that defines it.
    values: FxHashMap<&'a str, Value>,
}

impl<'a> BodyParser<'a> {
    fn parse_line(&mut self, tokens: &[&'a str], attributes: &[&str]) -> Option<()> {
        match *tokens {
            ["stack_slot", size, align] => {
                self.body.add_stack_slot(size.parse().ok()?, align.parse().ok()?);
            }
            [result, "=", op, ref args @ ..] => {
                let flags = attributes.iter().copied().map(Flags::from_name);
                let args = self.parse_values(args)?;
                let value = self.parse_definition(result, parse_token(op)?)?;
                self.body[value].args = args;
                self.body[value].flags = flags.collect::<Option<_>>()?;
                self.body.blocks[self.block].insts.push(value);
            }
            [name, ref params @ ..] if name.starts_with("block") => {
                self.block = self.parse_block(name)?;
                let params = params.iter().map(|param| self.parse_definition(param, Op::Param));
                self.body.blocks[self.block].params = params.collect::<Option<_>>()?;
                self.body.blocks[self.block].unroll =
                    attributes.first().map_or(Some(Unroll::Auto), |unroll| parse_token(unroll))?;
            }
            _ => self.body.blocks[self.block].terminator = self.parse_terminator(tokens)?,
        }
        Some(())
    }

    fn parse_terminator(&mut self, tokens: &[&'a str]) -> Option<Terminator> {
        let mut parts = tokens.split(|&token| token == "->");
        let head = parts.next()?;
        let parse_edge = |part: &[&'a str]| {
            let (target, args) = part.split_first()?;
            Some(Edge { to: self.parse_block(target)?, args: self.parse_values(args)? })
        };
        let mut edges = parts.map(parse_edge).collect::<Option<Vec<_>>>()?;
        Some(match *head {
            ["jump"] => Terminator::Jump(edges.pop()?),
            ["branch", condition] => {
                Terminator::Branch(self.parse_value(condition)?, edges.try_into().ok()?)
            }
            ["switch", selector, ref cases @ ..] => {
                let cases = cases.iter().map(|case| case.parse().ok()).collect::<Option<_>>()?;
                Terminator::Switch { selector: self.parse_value(selector)?, cases, edges }
            }
            ["return", ref values @ ..] => Terminator::Return(self.parse_values(values)?),
            ["unreachable"] => Terminator::Unreachable,
            _ => return None,
        })
    }

    fn parse_block(&mut self, name: &str) -> Option<Block> {
        let block = parse_entity(name, "block")?;
        while !self.body.blocks.is_valid(block) {
            self.body.add_block(&[]);
        }
        Some(block)
    }

    fn parse_definition(&mut self, token: &'a str, op: Op) -> Option<Value> {
        let (name, ty) = token.split_once(':')?;
        let ((ty, component_count), value) = (parse_type(ty)?, self.parse_value(name)?);
        self.body[value] = Inst { component_count, ..Inst::new(op, ty, &[]) };
        Some(value)
    }

    fn parse_values(&mut self, tokens: &[&'a str]) -> Option<Values> {
        tokens.iter().map(|token| self.parse_value(token)).collect()
    }

    fn parse_value(&mut self, token: &'a str) -> Option<Value> {
        let placeholder = Inst::new(Op::Param, Type::Void, &[]);
        Some(match token.split_once(':') {
            Some((op, ty)) => {
                self.body.leaf(parse_token(op).filter(|op: &Op| op.is_leaf())?, parse_token(ty)?)
            }
            None => *self.values.entry(token).or_insert_with(|| self.body.values.push(placeholder)),
        })
    }
}
