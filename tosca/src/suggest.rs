const LONGEST_COMPARED: usize = 200;

/// The candidate that `wrong` was most likely meant to be, if any is near enough.
pub fn closest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wrong.len() > LONGEST_COMPARED {
        return None;
    }
    let lower = wrong.to_lowercase();
    let allowed = (lower.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != wrong && candidate.len().abs_diff(wrong.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Whether `wrong` is so near to `right` that it is a slip of the fingers, and no other word.
pub(crate) fn is_near_miss(wrong: &str, right: &str) -> bool {
    let allowed = if right.len() < 8 { 1 } else { 2 };
    wrong != right
        && wrong.len().abs_diff(right.len()) <= allowed
        && wrong.len() <= LONGEST_COMPARED
        && strsim::osa_distance(&wrong.to_lowercase(), &right.to_lowercase()) <= allowed
}

/// The closest of the candidates of which `wrong` is a near miss.
pub(crate) fn near_miss<'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    closest(wrong, candidates.into_iter().filter(|right| is_near_miss(wrong, right)))
}
