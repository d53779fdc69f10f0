% The meaning of a policy. Its YAML is compiled to facts about rules (see program.py); each call
% arrives as the facts below; the one answer set holds the verdict.
%
%   governed             the method is one that `default`, and rules with no `method`, speak for
%   call(M)              the keys of match M about the caller and the arguments are true
%   maybe_call(M)        none of them is false, but an argument is missing or mistyped
%   part(P, Kind)        the call has effects of that kind; those that no rule tells apart share a P
%   guessed(P)           an argument could name P's target, but nothing says that it does
%   unknown(P)           P's selector found nothing usable
%   target(M, P)         match M names P's target
%   maybe_target(M, P)   M names a link on the way to it, or something inside it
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
_of_kind(M, P, maybe) :- _aims(M, path), part(P, opaque), not unknown(P).

_of_target(M, P, L) :- target(M, P), _level(L).
_of_target(M, P, maybe) :- maybe_target(M, P).
_of_target(M, P, maybe) :- _aims(M, Key), not _fixed(M), unknown(P), part(P, Kind), _takes(Kind, Key).
_of_target(M, P, L) :- _match(M), not _aims(M, _), _part(P), _level(L).

_takes((read; write; delete; opaque), path).
_takes((fetch; send; opaque), host).
_takes((send; pay; admin; opaque), to).
_takes((exec; opaque), command).

_holds(M, P, L) :- _of_call(M, L), _of_kind(M, P, L), _of_target(M, P, L).

% A guess is caught only by a match that names its target.
_catches(M, P, L) :- _holds(M, P, L), not guessed(P).
_catches(M, P, L) :- _holds(M, P, L), _aims(M, _).

_speaks(M) :- _match(M), governed.
_speaks(M) :- _names_method(M).

match(Name) :- _named(Name, M), _catches(M, _, maybe).

%% Deny and ask fire on any hit that is not surely lifted.

_lifted(R, P) :- _unless(R, M), _holds(M, P, surely).
_hit(R, P) :- _rule(R, (deny; ask)), _when(R, M), _speaks(M), _catches(M, P, maybe), not _lifted(R, P).

deny(R) :- _rule(R, deny), _hit(R, _).
ask(R) :- _rule(R, ask), _hit(R, _).

%% Allows must surely cover every effect between them. Only an allow of the whole call covers `opaque`.

_narrow(M) :- _wants(M, effect, _).
_narrow(M) :- _aims(M, _).
_beyond(M, P) :- _narrow(M), part(P, opaque).

_doubted(R, P) :- _unless(R, M), _catches(M, P, maybe).
_void(R) :- _doubted(R, P), guessed(P).
_covers(R, P) :-
    _rule(R, allow), _when(R, M), _speaks(M), _holds(M, P, surely),
    not guessed(P), not _beyond(M, P), not _doubted(R, P), not _void(R).
_uncovered(P) :- _part(P), not guessed(P), not _covers(_, P).

allow(R) :- _covers(R, _), not _uncovered(_).

%% Order never matters: deny beats ask beats allow beats the default.

_ruled(deny) :- deny(_).
_ruled(ask) :- ask(_), not deny(_).
_ruled(allow) :- allow(_), not ask(_), not deny(_).

_verdict(V) :- _ruled(V).
_verdict(V) :- _default(V), governed, not _ruled(_).
_verdict(allow) :- not governed, not _ruled(_).

_because(R) :- _ruled(deny), deny(R).
_because(R) :- _ruled(ask), ask(R).
_because(R) :- _ruled(allow), allow(R).

#show _verdict/1.
#show _because/1.
#show _hit/2.
#show _uncovered/1.
