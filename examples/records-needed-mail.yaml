AWSTemplateFormatVersion: "2010-09-09"
Description: Mails each Records Needed event of this account and region, daily until the records are there.

Parameters:
  Address:
    Type: String
    Default: dns@example.com

Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      Subscription:
        - {Protocol: email, Endpoint: !Ref Address}

  TopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Topic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref Topic

  Rule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [certwait]
        detail-type: [Records Needed]
      Targets:
        - Id: mail
          Arn: !Ref Topic
          # As JSON, since EventBridge does not escape a value that is put inside a string.
          InputPath: $.detail
