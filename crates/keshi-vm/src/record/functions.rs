//! What the built-in functions and the native subs have to do with the outside.

use super::instructions::{can_follow, is_simple};
use super::steps::Action;
use super::{Question, Topic, peek};
use crate::base::{Builtin, Builtins, Context, NativeBody, Result, Vm};
use keshi_ops::{Effects, Gives};
use keshi_runtime::{Code, Value};

/// What a function has to do with the world outside the interpreter.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    None,
    /// None, and it does nothing but give plain results that depend on its arguments alone.
    Pure,
    /// None, but it goes through whole structures, with the keys of their hashes.
    Deep,
    /// It can be called again at each start, to get the answer that is true then.
    Question,
    /// The same, but no two runs get the same answer.
    Volatile,
    /// It can be neither left out nor repeated.
    Effect,
    /// The same, but one more call is harmless.
    Setup,
}

fn contact(function: Builtin, arguments: &[Value], context: Context) -> Contact {
    use Builtin::*;
    match function {
        Time | Times | Rand | Srand | Getppid | Getpgrp => Contact::Volatile,
        Localtime | Gmtime if arguments.is_empty() => Contact::Volatile,
        Localtime | Readlink | Umask | Getlogin | Getpriority | Stat | Lstat | FileTest => Contact::Question,
        Getpwnam | Getpwuid | Getgrnam | Getgrgid | Gethostbyname | Gethostbyaddr | Getnetbyname | Getnetbyaddr
        | Getprotobyname | Getprotobynumber | Getservbyname | Getservbyport => Contact::Question,
        Chdir if !arguments.is_empty() => Contact::Question,
        Glob if context == Context::List => Contact::Question,
        Gmtime => Contact::Pure,
        Substr if arguments.len() < 4 => Contact::Pure,
        // These work on a handle, and it is the opening of that, or its descriptor, that tells.
        Open | Sysopen | Opendir | Close | Closedir | Binmode | Print | Printf | Say | Syswrite | Write | Warn
        | Readline | ReadlineFiles | Read | Sysread | Getc | Eof | EofAll | Seek | Sysseek | Readdir | Rewinddir
        | Seekdir => Contact::None,
        Dump | Getsockname | Getpeername | Getsockopt => Contact::Effect,
        _ if function.effects == Effects::System => Contact::Effect,
        _ if function.effects == Effects::Pure
            && matches!(function.gives, Gives::Text | Gives::Number | Gives::Arithmetic) =>
        {
            Contact::Pure
        }
        _ => Contact::None,
    }
}

macro_rules! recorded {
    ($($(#[$doc:meta])* $variant:ident $function:tt $name:literal $letters:literal $gives:ident $effects:ident
        $({ $($column:ident: $value:expr),* })?;)*) => {
        static RECORDED: Builtins = [$(|vm, arguments, context| vm.record_builtin(Builtin::$variant, arguments, context)),*];
    };
}
keshi_ops::for_each_builtin!(recorded);

impl Vm {
    pub(super) fn divert_functions(&mut self) {
        (self.builtins, self.guards_natives) = (&RECORDED, true);
        if !self.is_tainting() {
            self.functions = &RECORDED;
        }
    }

    pub(super) fn restore_functions(&mut self, builtins: &'static Builtins) {
        (self.builtins, self.guards_natives) = (builtins, self.is_tainting() || self.debugger.is_some());
        if !self.is_tainting() {
            self.functions = builtins;
        }
    }

    #[inline(never)]
    fn record_builtin(&mut self, function: Builtin, arguments: &[Value], context: Context) -> Result<Value> {
        let Some(own) = self.recorder.as_ref().map(|recorder| recorder.builtins[function as usize]) else {
            return self.call_builtin_in(function, arguments, context);
        };
        if self.recording().is_none() {
            return own(self, arguments, context);
        }
        let (mut contact, mut arguments) = (contact(function, arguments, context), arguments.to_vec());
        let mut name = function.name.to_string();
        match function {
            Builtin::Open | Builtin::Sysopen | Builtin::Opendir => {
                return self.with_path(function, &mut arguments, |vm, arguments| own(vm, arguments, context));
            }
            Builtin::Fileno => self.note_descriptor(&arguments[0]),
            Builtin::Stat | Builtin::Lstat => contact = self.file_contact(None, &mut arguments[0])?,
            Builtin::FileTest => {
                let letter = arguments[0].plain_number().to_int() as u8;
                name = format!("-{}", char::from(letter));
                contact = self.file_contact(Some(letter), &mut arguments[1])?;
            }
            Builtin::Chdir if arguments.first().is_some_and(|place| self.as_handle(place).is_some()) => {
                contact = Contact::Effect;
            }
            Builtin::Glob => drop(self.load_quietly("File/Glob.pm")?),
            _ => {}
        }
        let skipped = usize::from(function == Builtin::FileTest);
        match self.record_call(contact, Action::Builtin(function), (name, skipped), &mut arguments, context)? {
            Some(result) => Ok(result),
            None => own(self, &arguments, context),
        }
    }

    /// Calls a native sub under taint checks, or while there is a recorder.
    #[cold]
    pub(crate) fn call_guarded(
        &mut self,
        code: &Code,
        function: &dyn NativeBody,
        arguments: &[Value],
        context: Context,
    ) -> Result<Value> {
        if let Some(contact) = self.recording().map(|recorder| recorder.settings.contact) {
            let description = code.description();
            let contact = contact(&description.package.text(), &description.name.text());
            drop(description);
            if contact != Contact::None {
                let (action, mut arguments) = (Action::Native(keshi_runtime::Ptr::to(code)), arguments.to_vec());
                if let Some(result) =
                    self.record_call(contact, action, (code.full_name(), 0), &mut arguments, context)?
                {
                    return Ok(result);
                }
                return self.call_unrecorded(function, &arguments, context);
            }
        }
        self.call_unrecorded(function, arguments, context)
    }

    pub(super) fn call_unrecorded(
        &mut self,
        function: &dyn NativeBody,
        arguments: &[Value],
        context: Context,
    ) -> Result<Value> {
        if self.is_tainting() {
            self.call_with_taint(function, arguments, context)
        } else {
            function.call(self, arguments, context)
        }
    }

    /// Returns as a function does, or gives `None` if the call is still to be made. The summary shows the function's
    /// name with the argument at this position.
    fn record_call(
        &mut self,
        contact: Contact,
        action: Action,
        (name, shown): (String, usize),
        arguments: &mut [Value],
        context: Context,
    ) -> Result<Option<Value>> {
        let question = match contact {
            Contact::Pure if can_follow(arguments) => None,
            Contact::Question | Contact::Volatile => {
                for argument in arguments.iter_mut() {
                    *argument = self.fetch(argument)?;
                    if self.is_overloaded(argument) {
                        *argument = self.to_str(argument)?.into();
                    }
                }
                let subject =
                    arguments.get(shown).filter(|subject| contact == Contact::Question && subject.is_defined());
                let subject = subject.map(|subject| match self.as_handle(subject) {
                    Some(handle) => handle.name(),
                    None => peek(subject).plain_str().to_string(),
                });
                // `_` only repeats the last answer.
                let name = match subject {
                    Some(subject) if subject == "_" => None,
                    Some(subject) => Some(format!("{name} {subject}")),
                    None => Some(name),
                };
                let topic = if contact == Contact::Volatile { Topic::Volatile } else { Topic::Other };
                let is_kept = |argument: &Value| {
                    is_simple(argument) || !argument.is_defined() || self.as_handle(argument).is_some()
                };
                if !arguments.iter().all(is_kept) {
                    self.give_up(&format!("gives {} a reference", name.as_deref().unwrap_or("a test")));
                }
                Some(Question { topic, name })
            }
            _ => {
                match contact {
                    Contact::Deep => self.pin_keys(),
                    Contact::Effect => self.note_obstacle(&format!("calls {name}"))?,
                    Contact::Setup => self.give_up(&format!("calls {name}")),
                    _ => {}
                }
                return Ok(None);
            }
        };
        let context = if context == Context::Void { Context::Scalar } else { context };
        match self.record(action, arguments, context, question) {
            Some(results) if context == Context::List => self.list(results).map(Some),
            results => Ok(results.and_then(|mut results| results.pop())),
        }
    }
}
