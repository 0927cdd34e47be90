//! Clients that hold a port's connections open.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::harness::*;

/// Opens 100 connections more than the server at `address` keeps, and sends `start` on each. `probe` must get
/// through, and by then the server must have closed the excess.
pub(crate) fn crowd(address: &str, kept: usize, start: &[u8], probe: impl Fn() -> bool) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    let connect = |_| {
        let mut stream = TcpStream::connect(address).unwrap();
        let _ = stream.write_all(start);
        stream.set_nonblocking(true).unwrap();
        stream
    };
    let streams: Vec<_> = (0..kept + 100).map(connect).collect();
    assert!(probe());
    let is_open = |stream: &&TcpStream| stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
    let open = streams.iter().filter(is_open).count();
    assert!(open < kept, "{open} are open");
}

#[test]
fn unfinished_requests_neither_pile_up_nor_keep_a_probe_out() {
    let s = Scenario::new();
    let operator = s.start();
    let address = operator.address().unwrap();
    crowd(&address, 128, b"GET /metrics HTTP/1.1\r\nunfinished: ", || operator.http("/healthz").0 == 200);

    let reply_to = |request: String| {
        let (mut stream, mut reply) = (TcpStream::connect(&address).unwrap(), String::new());
        stream.set_read_timeout(Some(std::time::Duration::from_secs(25))).unwrap();
        let _ = stream.write_all(request.as_bytes());
        let is_closed =
            stream.read_to_string(&mut reply).err().is_none_or(|error| error.kind() != ErrorKind::WouldBlock);
        assert!(is_closed, "{request:.40}");
        reply
    };
    let with_header = |length: usize| format!("GET /healthz HTTP/1.1\r\nlong: {}\r\n\r\n", "a".repeat(length));
    assert!(reply_to(with_header(8_000)).contains("200 OK"));
    assert!(!reply_to(with_header(100_000)).contains("200 OK"));
    assert_eq!(reply_to("GET /healthz HTTP/1.1\r\n".to_owned()), "");
}
