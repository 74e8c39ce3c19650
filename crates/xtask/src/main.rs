fn main() -> anyhow::Result<()> {
    xtask::run()
}
