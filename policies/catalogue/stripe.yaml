# Stripe's hosted server, to which @stripe/mcp relays, with the names that it has retired
server:
  names: "*stripe*"
  tools: "*stripe* finalize_invoice list_payment_intents"
  arguments: payment_intent charge subscription dispute

tools:
  # Customers write their own names, addresses and disputes.
  ? fetch_stripe_resources get_balance_summary get_stripe_account_info list_coupons list_customers
    list_disputes list_invoices list_payment_intents list_prices list_products list_refunds list_subscriptions
    retrieve_balance search_stripe_resources stripe_api_read
  : {effects: [read], content: [$.*], returns: [private, untrusted]}
  ? search_stripe_documentation stripe_api_details stripe_api_search
  : {effects: [read], content: [$.*], returns: [untrusted]}

  # No money moves. An invoice is a draft until it is finalized.
  ? create_coupon create_customer create_invoice create_invoice_item create_payment_link create_price
    create_product
  : {effects: [write], content: [$.*]}

  create_refund: {effects: [pay], loses: the money that is refunded}
  finalize_invoice: {effects: [write, pay], loses: the draft (the customer is billed)}
  update_subscription: {effects: [write, pay], loses: the present plan (the difference is billed or credited)}
  cancel_subscription: {effects: [delete], loses: the subscription}
  update_dispute:
    - {when: {$.submit: ^false$}, effects: [write], content: [$.*]}
    - {effects: [send], content: [$.*], loses: the one chance to answer the dispute}

  # Any operation of the API. Those that are not known to be harmless are a question.
  stripe_api_write stripe_api_execute:
    - {when: {$.stripe_api_operation_id: ^Get}, effects: [read], content: [$.*], returns: [private, untrusted]}
    - when:
        $.stripe_api_operation_id: >-
          ^Post(Coupons(Coupon)?|Customers(Customer)?|Invoiceitems|Invoices|PaymentLinks(PaymentLink)?|Prices(Price)?|Products(Id)?)$
      effects: [write]
      content: [$.*]
    - {effects: [write, pay], content: [$.*], loses: whatever money or record this Stripe operation moves}
