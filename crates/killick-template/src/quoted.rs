//! String literals, with Go's escapes, in single or double quotes.

/// Reads the literal at the start of `text`. Returns how many bytes it looked at, and the value if it is valid.
pub(crate) fn read(text: &str) -> (usize, Option<String>) {
    let mut chars = text.chars();
    let value = value(&mut chars);
    (text.len() - chars.as_str().len(), value)
}

fn value(chars: &mut std::str::Chars<'_>) -> Option<String> {
    let quote = chars.next()?;
    let mut bytes = Vec::new();
    loop {
        let c = match chars.next()? {
            c if c == quote => return String::from_utf8(bytes).ok(),
            '\n' => return None,
            '\\' => match chars.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                c @ ('\\' | '"' | '\'') => c,
                'u' => char::from_u32(digits(chars, 4, 16)?)?,
                'U' => char::from_u32(digits(chars, 8, 16)?)?,
                'x' => {
                    bytes.push(u8::try_from(digits(chars, 2, 16)?).ok()?);
                    continue;
                }
                first => {
                    bytes.push(u8::try_from(first.to_digit(8)? * 64 + digits(chars, 2, 8)?).ok()?);
                    continue;
                }
            },
            c => c,
        };
        bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

fn digits(chars: &mut std::str::Chars<'_>, count: usize, radix: u32) -> Option<u32> {
    (0..count).try_fold(0, |number, _| Some(number * radix + chars.next()?.to_digit(radix)?))
}
