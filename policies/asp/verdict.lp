% The meaning of a policy. Its YAML is compiled to facts about rules (see program.py); each call
% arrives as the facts below; the one answer set holds the verdict.
%
%   governed             the method is one that `default`, and rules with no `method`, speak for
%   call(M)              the keys of match M about the caller and the arguments are true
%   maybe_call(M)        none of them is false, but an argument is missing or mistyped
%   part(P, Kind)        the call has effects of that kind; those that no rule tells apart share a P
%   guessed(P)           an argument could name P's target, but nothing says that it does
%   unknown(P)           P's selector found nothing usable
%   target(A, P)         A, which is one target key of a match, names P's target
%   maybe_target(A, P)   A names a link on the way to it, or something inside it
%   rego(Verdict)        the policy's Rego gives some id for `deny`, or for `ask`
%   session(Label), flag(Name), tool(Name), server(Name), task(Name), did(Name)

effect(Kind) :- part(P, Kind), not guessed(P), Kind != none.
_part(P) :- part(P, _).

%% A match holds of a part `surely`, or at least `maybe`.

_level(surely; maybe).

_true(M, call, L) :- call(M), _level(L).
_true(M, call, maybe) :- maybe_call(M).
_true(M, session, L) :- _wants(M, session, X), session(X), _level(L).
_true(M, flag, L) :- _wants(M, flag, X), flag(X), _level(L).
_of_call(M, L) :- _match(M), _level(L), _true(M, Key, L) : _tests(M, Key).

_of_kind(M, P, L) :- _wants(M, effect, Kind), part(P, Kind), _level(L).
_of_kind(M, P, L) :- _match(M), not _wants(M, effect, _), _part(P), _level(L).
% What an opaque call does to a file that it names could be anything.
_of_kind(M, P, maybe) :- _aims(M, path, _), part(P, opaque), not unknown(P).

_names(M, Key, P, L) :- _aims(M, Key, A), target(A, P), _level(L).
_names(M, Key, P, maybe) :- _aims(M, Key, A), maybe_target(A, P).
_names(M, Key, P, maybe) :- _aims(M, Key, _), not _fixed(M), unknown(P), part(P, Kind), _takes(Kind, Key).

% An effect has one target. So with `path` and `host`, a match is about the calls that have both.
_somewhere(M, Key, surely) :- _names(M, Key, P, surely), not guessed(P).
_somewhere(M, Key, maybe) :- _names(M, Key, _, maybe).
_of_target(M, P, L) :- _names(M, Key, P, L), _somewhere(M, Other, L) : _aims(M, Other, _), Other != Key.
_of_target(M, P, L) :- _match(M), not _aims(M, _, _), _part(P), _level(L).

_takes((read; write; delete; opaque), path).
_takes((fetch; send; opaque), host).
_takes((send; pay; admin; opaque), to).
_takes((exec; opaque), command).

_holds(M, P, L) :- _of_call(M, L), _of_kind(M, P, L), _of_target(M, P, L).

% A guess is caught only by a match that names its target.
_catches(M, P, L) :- _holds(M, P, L), not guessed(P).
_catches(M, P, L) :- _holds(M, P, L), _aims(M, _, _).

_speaks(M) :- _match(M), governed.
_speaks(M) :- _names_method(M).

%% Deny and ask fire on any hit that is not surely lifted.

_lifted(R, P) :- _unless(R, M), _holds(M, P, surely).
_hit(R, P) :- _rule(R, (deny; ask)), _when(R, M), _speaks(M), _catches(M, P, maybe), not _lifted(R, P).

_fired(V, R) :- _rule(R, V), _hit(R, _).

%% Allows must surely cover every effect between them. Only an allow of the whole call covers `opaque`.

_narrow(M) :- _wants(M, effect, _).
_narrow(M) :- _aims(M, _, _).
_beyond(M, P) :- _narrow(M), part(P, opaque).

_doubted(R, P) :- _unless(R, M), _catches(M, P, maybe).
_void(R) :- _doubted(R, P), guessed(P).
_covers(R, P) :-
    _rule(R, allow), _when(R, M), _speaks(M), _holds(M, P, surely),
    not guessed(P), not _beyond(M, P), not _doubted(R, P), not _void(R).
_uncovered(P) :- _part(P), not guessed(P), not _covers(_, P).

_fired(allow, R) :- _covers(R, _), not _uncovered(_).

%% Users' own rules see what the YAML rules say, but for a project's, and add to it.

deny(R) :- _fired(deny, R), not _tightens(R).
ask(R) :- _fired(ask, R), not _tightens(R).
allow(R) :- _fired(allow, R).

% A named match is true if as an allow it would cover the call, and false if as a deny it would not fire.
% In between there is an answer set for either reading, and the solver takes the strictest.
_spans(N, P) :- _permitting(N, M), _holds(M, P, surely), not _beyond(M, P).
_short(N) :- _permitting(N, _), _part(P), not guessed(P), not _spans(N, P).
_open(N) :- _short(N), _restricting(N, M), _catches(M, _, maybe).
{ _taken(N) } :- _open(N).
match(N) :- _permitting(N, _), not _short(N).
match(N) :- _taken(N).

% Like any rule, they speak for another method only by naming it.
_heard :- governed.
_heard :- match(N), _restricting(N, M), _names_method(M), _catches(M, _, maybe).

_says(V, R) :- _fired(V, R).
_says(deny, R) :- deny(R), _heard.
_says(ask, R) :- ask(R), _heard.
_says(allow, R) :- allow(R), _heard.

% No other rule can see what Rego says, so it can only restrict. Its ids stay outside the solver.
_says(V, rego(V)) :- rego(V).

%% Order never matters: deny beats ask beats allow beats the default.

% A project's question must not take the place of a refusal by default.
_askable :- _says((allow; ask), R), not _tightens(R).
_askable :- not _default(deny).
_askable :- not governed.

_ruled(deny) :- _says(deny, _).
_ruled(ask) :- _says(ask, _), not _says(deny, _), _askable.
_ruled(allow) :- _says(allow, _), not _says(ask, _), not _says(deny, _).

_verdict(V) :- _ruled(V).
_verdict(V) :- _default(V), governed, not _ruled(_).
_verdict(allow) :- not governed, not _ruled(_).

_because(R) :- _ruled(V), _says(V, R).

% All that would have to give way for the call to be allowed.
_against(R) :- _says((deny; ask), R).
_wanting(P) :- _uncovered(P), governed, not _default(allow), not _says(allow, _).

#show _verdict/1.
#show _because/1.
#show _against/1.
#show _hit/2.
#show _wanting/1.
#show _open/1.
#show _taken/1.
