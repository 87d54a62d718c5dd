//! The `syngen-pipeline` command.

// Tensors are large and short-lived. The system allocator hands each one back to the kernel,
// and the page faults of taking it again cost a fifth of the encoder's time.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    syngen_pipeline::main()
}
