allow("docs") :- match("docs").
allow("small") :- match("small").
deny("vault") :- match("vault").
ask("stranger") :- effect(fetch), not match("known").
deny("untested") :- tool("deploy"), not did("run_tests").
deny("frozen") :- task("freeze"), server("prod").
deny("halted") :- task("halt").
deny("quoted") :- tool("we\"ird").
deny("completing") :- match("completing").
