//! A TCP listener that no client can fill.
//!
//! It keeps a fixed number of connections. Were it to refuse more, a client that only holds them open would lock out the
//! kubelet and the API server. So it makes room: the address with the most connections loses the one that has waited longest.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// How often to look again for a connection that may be closed.
const STEP: Duration = Duration::from_millis(10);

/// Accepts connections, up to a limit.
pub struct Listener {
    socket: TcpListener,
    places: Arc<Semaphore>,
    grace: Duration,
    open: Vec<Weak<Place>>,
}

/// One connection's place. Keep it for as long as the connection is open.
pub struct Place {
    peer: IpAddr,
    opened: Instant,
    /// Since when the server has waited for the client. `None` while it works on a request.
    waiting_since: watch::Sender<Option<Instant>>,
    taken: CancellationToken,
    _permit: OwnedSemaphorePermit,
}

impl Listener {
    /// A connection loses its place only once it is as old as `grace`, which is the time that it has for its first request.
    pub fn new(socket: TcpListener, most: usize, grace: Duration) -> Self {
        Self { socket, places: Arc::new(Semaphore::new(most)), grace, open: Vec::new() }
    }

    /// The next connection, once there is room for it.
    pub async fn accept(&mut self) -> (TcpStream, Arc<Place>) {
        let (stream, peer) = loop {
            match self.socket.accept().await {
                Ok(accepted) => break accepted,
                // Most likely out of file descriptors, which a tight loop would not cure.
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(STEP * 10).await;
                }
            }
        };
        let _permit = loop {
            self.open.retain(|place| place.strong_count() > 0);
            if self.places.available_permits() == 0 {
                self.make_room();
            }
            if let Ok(Ok(permit)) = timeout(STEP, self.places.clone().acquire_owned()).await {
                break permit;
            }
        };
        let waiting_since = watch::Sender::new(Some(Instant::now()));
        let place = Arc::new(Place {
            peer: peer.ip(),
            opened: Instant::now(),
            waiting_since,
            taken: CancellationToken::new(),
            _permit,
        });
        self.open.push(Arc::downgrade(&place));
        (stream, place)
    }

    fn make_room(&self) {
        let open: Vec<_> = self.open.iter().filter_map(Weak::upgrade).collect();
        // By its age and not by its wait, which a client could keep short with one request after another.
        let wait = |it: &Place| {
            it.waiting_since.borrow().filter(|_| it.opened.elapsed() >= self.grace).map(|since| since.elapsed())
        };
        if let Some(position) = first_to_go(&open.iter().map(|it| (it.peer, wait(it))).collect::<Vec<_>>()) {
            open[position].taken.cancel();
        }
    }
}

impl Place {
    /// Runs the connection until it ends or loses its place.
    pub async fn serve(&self, connection: impl Future) {
        self.taken.run_until_cancelled(connection).await;
    }

    /// Runs the work on a request that has arrived whole. Meanwhile the place is safe.
    pub async fn working<T>(&self, work: impl Future<Output = T>) -> T {
        self.waiting_since.send_replace(None);
        let result = work.await;
        self.waiting_since.send_replace(Some(Instant::now()));
        result
    }
}

/// `open` has each connection's address, and how long it has waited, if it may be closed.
fn first_to_go(open: &[(IpAddr, Option<Duration>)]) -> Option<usize> {
    let mut counts = HashMap::<_, usize>::new();
    open.iter().for_each(|(peer, _)| *counts.entry(peer).or_default() += 1);
    let (position, (_, waited)) = open.iter().enumerate().max_by_key(|(_, (peer, waited))| (counts[peer], *waited))?;
    waited.map(|_| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_address_with_the_most_loses_a_connection_and_never_a_busy_or_a_young_one() {
        let choose = |open: &[(u8, Option<u64>)]| {
            let each = |(host, waited): &(u8, Option<u64>)| {
                (IpAddr::from([127, 0, 0, *host]), waited.map(Duration::from_secs))
            };
            first_to_go(&open.iter().map(each).collect::<Vec<_>>())
        };
        assert_eq!(choose(&[(1, Some(90)), (2, Some(2)), (2, Some(3)), (2, None)]), Some(2));
        assert_eq!(choose(&[(1, Some(90)), (2, None), (2, None)]), None);
    }

    #[tokio::test]
    async fn a_client_that_keeps_asking_still_makes_room() {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, mut listener) = (socket.local_addr().unwrap(), Listener::new(socket, 1, STEP * 10));
        let _clients = [TcpStream::connect(address).await.unwrap(), TcpStream::connect(address).await.unwrap()];
        let (_, place) = listener.accept().await;
        tokio::spawn(async move {
            place
                .serve(async {
                    loop {
                        place.working(async {}).await;
                        sleep(STEP).await;
                    }
                })
                .await;
        });
        timeout(Duration::from_secs(60), listener.accept()).await.unwrap();
    }
}
