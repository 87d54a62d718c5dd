//! The built-in cues. In a phrase, `a|b` is either word, and `a?` may be left out. Plurals need not be listed.
//!
//! `resolved` is left out on purpose: a paper in which hepatitis resolved reports hepatitis.

use super::cues::Effect::{Negation, Uncertainty};
use super::cues::{Cues, Reach, Role};

const PHRASES: &[(Role, &str)] = &[
    (
        Role::Cue(Negation, Reach::Phrases),
        "no, without, w/o, none of, absence of, lack|lacked|lacking of?, devoid of, free of|from, negative|neg for, \
         deny|denies|denied|denying, rule|ruled|ruling out the|a|an|any, ruled out for, rather than, instead of, \
         but not, nor, neither, never had|developed",
    ),
    (
        Role::Cue(Negation, Reach::Predicate),
        "not, not known|shown to, never, cannot, no longer, fail|failed|failing|failure to, unable|inability to, incapable of, \
         isn't|wasn't|aren't|weren't|doesn't|didn't|don't|hasn't|haven't|hadn't|can't|couldn't|won't, could not",
    ),
    (Role::Cue(Negation, Reach::Subject), "ruled out, was|were|been|is|are excluded|denied|lacking"),
    (Role::Cue(Negation, Reach::NounOrSubject), "absent, undetectable"),
    (Role::Cue(Negation, Reach::SubjectUnlessNoun), "negative, none, nil"),
    (Role::Cue(Negation, Reach::Compound), "free"),
    (
        Role::Cue(Uncertainty, Reach::Noun),
        "possible, probable, potential, putative, presumed, presumptive, hypothetical",
    ),
    (Role::Cue(Uncertainty, Reach::NounOrSubject), "suspected, questionable, doubtful, equivocal"),
    (
        Role::Cue(Uncertainty, Reach::Phrases),
        "suspicious|suspicion|concern|concerning|worrisome for, suspicion|suggestive|possibility|question of, \
         rule out, to rule out|exclude the|a|an|any?, r/o, evaluate|evaluation|evaluated|assess for, \
         cannot|can't completely|entirely? exclude, cannot|can't completely|entirely? rule out, \
         not completely|entirely? exclude, not completely|entirely? rule out, could not exclude, could not rule out, \
         differential diagnosis? include",
    ),
    (
        Role::Cue(Uncertainty, Reach::Predicate),
        "may, might, could, would, probably, possibly, perhaps, presumably, potentially, apparently, conceivably, \
         maybe, supposedly",
    ),
    (
        Role::Cue(Uncertainty, Reach::Clause),
        "appear|appeared to, seem|seemed, likely, unlikely, \
         thought|believed|presumed|assumed|supposed|postulated|hypothesized|proposed|suggested|suspected|felt to, \
         expected|predicted to, \
         is|are|was|were possible|probable",
    ),
    (
        Role::Cue(Uncertainty, Reach::Statement),
        "suggest|suggested|suggesting, imply|implies|implied|implying, whether or? not?, \
         indicate|indicated|indicating|appear|appeared|possible|probable|conceivable|plausible|idea|notion that, \
         is|was possible|probable that, propose, speculate|speculated, hypothesize|hypothesized|hypothesise|hypothesised, \
         postulate|postulated, suspect, \
         proposed|believe|believed|think|thought|assume|assumed|presume|presumed|suspected|predict that, \
         hypothesis|assumption|possibility is? that, \
         determine|examine|examined|investigate|investigated|test|tested|ask|asked|see|unclear|unknown|known|clear if",
    ),
    (
        Role::Cue(Uncertainty, Reach::Subject),
        "cannot|can't|not yet? be|been? completely|entirely|definitely? excluded, \
         cannot|can't|not yet? be|been? completely|entirely|definitely? ruled out, \
         could not be excluded, could not be ruled out, be ruled out, \
         is|are|was|were|remain|remained still? unclear|uncertain",
    ),
    (
        Role::False,
        "not only|just|merely|always|necessarily|surprisingly|least|uncommon|unusual|unlike|without|absent|shown, \
         not limited to, but not only|limited|all, not all|surprising, more|less likely, if not, no doubt|matter|wonder, without doubt|question|difficulty, \
         no|without significant|interval|further|appreciable|apparent|major? \
             change|difference|increase|decrease|improvement|reduction|worsening, \
         not significantly? change|changed|differ|different|improve|improved|worsen, no more|less|fewer|later than, \
         not yet? been? well|fully|completely|clearly? known|understood|clear|studied|investigated|documented, \
         not otherwise specified, with or|and|versus|vs without, \
         presence or|and absence of, gram|false|dominant|triple|double negative, \
         action|membrane|evoked|resting|redox|therapeutic|metastatic|malignant|the|its|their potential of|for|to|in, \
         action|membrane|evoked|resting|redox potential, as possible, \
         made|make it? possible, is|was possible to",
    ),
    (Role::Contrast, "but, however, although, though, whereas, nevertheless, nonetheless, except, apart|aside from"),
    (
        Role::ClauseEnd,
        "while, because, since, yet, despite, unless, until, therefore, thus, hence, so that, other than, instead, \
         and then, who, indicating, positive|significant|notable|remarkable for, complain|complained|complaining of, \
         present|presented|presenting with, admit|admitted to, endorse|endorsed, secondary to, as shown|judged|measured",
    ),
    (
        Role::PhraseEnd,
        "which, when, where, if, after, before, during, following, due to, among, given, receiving, taking, \
         treated with, compared, than, versus|vs, only, in patient|subject|children|women|men|those|case|rat|mice, \
         cause|reason|explanation|etiology|source of|for, to explain|account",
    ),
];

pub(super) fn cues() -> Cues {
    let mut cues = Cues::default();
    for &(role, phrases) in PHRASES {
        phrases.split(',').flat_map(written_out).for_each(|phrase| cues.add(&phrase, role));
    }
    cues
}

fn written_out(phrase: &str) -> Vec<String> {
    phrase.split_whitespace().fold(vec![String::new()], |starts, slot| {
        let words = slot.trim_end_matches('?').split('|').chain(slot.ends_with('?').then_some(""));
        words.flat_map(|word| starts.iter().map(move |start| format!("{start} {word}"))).collect()
    })
}
