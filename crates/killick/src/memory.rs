//! Gives freed memory back to the system.

/// glibc returns memory only from the top of its heap, so one large template would raise the operator's use for good.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) async fn keep_trimmed() {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(5)).await;
        #[allow(unsafe_code, reason = "it takes no pointer, and may be called from any thread at any time")]
        unsafe {
            libc::malloc_trim(0);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) async fn keep_trimmed() {}
