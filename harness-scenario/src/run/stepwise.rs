/// x
pub struct Stepwise;
/// x
pub struct Venue;
